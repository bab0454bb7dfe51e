package sample

import (
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

// The job must find in a record a key of its own for each generated one, and the time as far as its format shows it.
func TestALoadHasTheGeneratedKeysAndTimes(t *testing.T) {
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	for _, f := range formats {
		load := learn(t, f.job, f.records).NewLoad([]int{1})
		properties.Property(f.job.pattern, prop.ForAll(func(key, other, number, later int64) bool {
			at := load.Start + later
			found, foundAt, ok := f.job.parse(string(load.Append(nil, key, number, at)))
			another := string(load.AppendKey(nil, key+other))
			return ok && found == string(load.AppendKey(nil, key)) && found != another && foundAt <= at && foundAt > at-1000
		}, gen.Int64Range(0, 1e9), gen.Int64Range(1, 30), gen.Int64Range(0, 1000), gen.Int64Range(0, 1e10)))
	}
	properties.TestingRun(t, gopter.NewFormatedReporter(false, 120, t.Output()))
}

func TestEachKeyPlaysOneStoryInItsOrder(t *testing.T) {
	job := fakeJob{`^(?P<time>\d+),(?P<key>\w+)`, times(1)}
	load := learn(t, job, "1,o1,placed\n2,o2,placed\n3,o1,paid\n4,o2,cancelled\n5,o1,sent").NewLoad([]int{1})
	for key, want := range map[int64]string{70: "placed paid sent placed", 71: "placed cancelled placed cancelled"} {
		var steps []string
		for number := range int64(4) {
			steps = append(steps, strings.Split(string(load.Append(nil, key, number, load.Start)), ",")[2])
		}
		if got := strings.Join(steps, " "); got != want {
			t.Errorf("key %d plays %q, want %q", key, got, want)
		}
	}
}
