package harness_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/reports"
)

// echo counts a key's records, and emits what describe makes of each.
type echo[In, K any] struct {
	describe func(In) string
	count    *keyed.Value[int]
}

func (o *echo[In, K]) Open(sub *keyed.Subtask) error {
	o.count = keyed.NewValue(sub, "count", keyed.Int(), keyed.Forever)
	return nil
}

func (o *echo[In, K]) Process(c *keyed.Context[K, string], record In) error {
	count, _, err := o.count.Get()
	c.Emit(o.describe(record))
	return cmp.Or(err, o.count.Set(count+1))
}

// echoing returns a job that emits each record's time, and an error in place of it if the record is not intact.
func echoing[In, K any](by keyed.Selector[In, K], at func(In) int64, intact func(In) bool) keyed.Job[In, K, string] {
	describe := func(record In) string {
		if intact != nil && !intact(record) {
			return fmt.Sprintf("spoilt: %+v", record)
		}
		return fmt.Sprint(at(record))
	}
	return keyed.Job[In, K, string]{
		KeyBy: by, Time: at, Operator: func() keyed.Operator[In, K, string] { return &echo[In, K]{describe: describe} },
	}
}

type (
	user    struct{ name string }
	private struct {
		who          *user
		at, deadline time.Time
	}
	flat struct {
		Kind                 string
		Order, Payer, Serial int64
		Seconds              int32
	}
	marked struct {
		Left, Right string
		At          float64
	}
	side interface{ parts() (string, int64) }
	left struct {
		Key    string
		Micros int64
	}
	right struct{ Row []any }
)

func (l left) parts() (string, int64)   { return l.Key, l.Micros / 1000 }
func (r *right) parts() (string, int64) { return r.Row[0].(string), r.Row[1].(map[string]int64)["at"] }

// shapes are jobs on records of many shapes, whose generators make one every two seconds.
func shapes() []workload.Workload {
	shared := &user{"ann"}
	line := func(text string, part int) string { return strings.Split(text, ",")[part] }
	return []workload.Workload{
		workload.FromJob("private", echoing(
			keyed.ByString(func(p private) string { return p.who.name }),
			func(p private) int64 { return p.at.UnixMilli() },
			func(p private) bool { return p.deadline.Sub(p.at) == time.Hour && shared.name == "ann" },
		), func(_ *rand.Rand, i int) private {
			at := time.Unix(2*int64(i), 0)
			return private{shared, at, at.Add(time.Hour)}
		}),
		workload.FromJob("flat", echoing(
			keyed.ByInt64(func(f *flat) int64 {
				return map[string]int64{"order": f.Order, "payment": f.Payer}[f.Kind]
			}),
			func(f *flat) int64 { return 1000 * int64(f.Seconds) },
			func(f *flat) bool { return f.Serial >= 7000 },
		), func(random *rand.Rand, i int) *flat {
			if random.IntN(2) == 0 {
				return &flat{Kind: "order", Order: random.Int64N(3), Serial: int64(i) + 7000, Seconds: 2 * int32(i)}
			}
			return &flat{Kind: "payment", Payer: random.Int64N(3), Serial: int64(i) + 7000, Seconds: 2 * int32(i)}
		}),
		workload.FromJob("marked", echoing(
			keyed.ByString(func(m marked) string { return cmp.Or(m.Left, m.Right) }),
			func(m marked) int64 { return int64(1000 * m.At) },
			func(m marked) bool { return (m.Left == "") != (m.Right == "") },
		), func(random *rand.Rand, i int) marked {
			return []marked{{"a", "", 2 * float64(i)}, {"", "a", 2 * float64(i)}}[random.IntN(2)]
		}),
		workload.FromJob("sides", echoing(
			keyed.ByString(func(s side) string { key, _ := s.parts(); return key }),
			func(s side) int64 { _, at := s.parts(); return at }, nil,
		), func(random *rand.Rand, i int) side {
			row := []any{"a", map[string]int64{"at": 2e3 * int64(i)}}
			return []side{left{"a", 2e6 * int64(i)}, &right{row}}[random.IntN(2)]
		}),
		workload.FromJobWith("lines", echoing(
			keyed.ByString(func(text string) string { return line(text, 0) }),
			func(text string) int64 { at, _ := strconv.ParseInt(line(text, 1), 10, 64); return at }, nil,
		), func(_ *rand.Rand, i int) string { return fmt.Sprint("a,", 2000*i) },
			func(_, key string, millis int64) string { return fmt.Sprint(key, ",", millis) }),
	}
}

// printed returns the lines of a run at parallelism 1.
func printed(t *testing.T, config harness.Config) []string {
	t.Helper()
	var out strings.Builder
	config.Print, config.Parallelism = &out, 1
	verdictOf(t, config, reports.Pass)
	return strings.Split(strings.TrimSpace(out.String()), "\n")
}

func TestAJobsRecordsGetTheKeysAndTimesOfTheLoad(t *testing.T) {
	const events = 200
	sums := printed(t, small(workload.Count, events))
	for _, w := range shapes() {
		for eventRate, step := range map[float64]int{0: 2000, 0.2: 5000} {
			config := small(w, events)
			config.EventRate = eventRate
			var want []string
			for i, sum := range sums {
				key, _, _ := strings.Cut(sum, ":")
				want = append(want, fmt.Sprint(key, " ", i*step))
			}
			if got := printed(t, config); !slices.Equal(got, want) {
				t.Errorf("%s at event rate %v: got %q, want %q", w.Name, eventRate, got[:6], want[:6])
			}
		}
	}
}

func TestAJobSeesDisorder(t *testing.T) {
	config := small(shapes()[0], 500)
	config.Disorder = 5 * time.Second
	var clock, mostLate int64
	for _, line := range printed(t, config) {
		at, err := strconv.ParseInt(strings.Fields(line)[1], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		clock = max(clock, at)
		mostLate = max(mostLate, clock-at)
	}
	if mostLate < 2000 || mostLate > 5000 {
		t.Errorf("the latest record was %d ms late", mostLate)
	}
}

func TestAJobHasOneDigestAcrossARestore(t *testing.T) {
	config := small(shapes()[3], 2000)
	want := verdictOf(t, config, reports.Pass).Digest
	config.Load.Events, config.Checkpoints.Dir = 900, t.TempDir()
	verdictOf(t, config, reports.Pass)
	config.Load.Events, config.Checkpoints.Resume, config.Parallelism = 2000, true, 3
	if got := verdictOf(t, config, reports.Pass).Digest; got != want {
		t.Errorf("got digest %s, want %s", got, want)
	}
}

func TestAJobsReadsAreChecked(t *testing.T) {
	config := small(shapes()[0], 2000)
	config.Fault = faultNamed("state-in-field")
	verdictOf(t, config, reports.Fail)
}

func TestAJobThatCannotTakeTheLoadIsRefused(t *testing.T) {
	byPrefix := echoing(keyed.ByString(func(s string) string { return s[:1] }), func(string) int64 { return 0 }, nil)
	whole := echoing(keyed.ByString(func(s string) string { return s }), func(string) int64 { return 0 }, nil)
	constant := func(*rand.Rand, int) string { return "a" }
	unsteady := func(*rand.Rand, int) string { return rand.N(time.Hour).String() }
	withTTL := shapes()[0]
	withTTL.TTL = time.Second
	for want, w := range map[string]workload.Workload{
		"to hold its key":        workload.FromJob("j", byPrefix, constant),
		"to hold its time":       workload.FromJob("j", whole, constant),
		"for the same arguments": workload.FromJob("j", whole, unsteady),
		"panicked":               workload.FromJob("j", byPrefix, func(*rand.Rand, int) string { return "" }),
		"has no generator":       workload.FromJob("j", whole, nil),
		"no key selector":        workload.FromJob("j", keyed.Job[string, string, int]{}, constant),
		"--ttl does not apply":   withTTL,
	} {
		if _, err := harness.Run(t.Context(), small(w, 10)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
