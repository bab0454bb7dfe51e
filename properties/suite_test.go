package properties_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

var inMemory = properties.Target{Backend: memory.Open}

func planted(name string) properties.Target {
	faults := fault.All()
	return properties.Target{Backend: memory.Open, Fault: faults[slices.IndexFunc(faults, func(f *fault.Fault) bool { return f.Name == name })]}
}

func runSuite(t *testing.T, s properties.Suite) *properties.Findings {
	t.Helper()
	findings, err := s.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func replay(t *testing.T, target properties.Target, c *script.Case) *properties.Failure {
	t.Helper()
	findings, err := target.Replay(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return findings.Failure
}

func TestFlinksRecordedAnswers(t *testing.T) {
	cases, err := script.ReadFile("testdata/flink/cases.jsonl")
	if err != nil || len(cases) != 160 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		if f := replay(t, inMemory, c); f != nil {
			t.Errorf("%s: %v", c.Name, f.Violation)
		}
		if i := slices.IndexFunc(c.Steps, func(s script.Step) bool { return s.Want != "" }); i >= 0 {
			c.Steps[i].Want = "-1"
			if f := replay(t, inMemory, c); f == nil || !strings.HasPrefix(f.Violation.Where, fmt.Sprintf("step %d,", i+1)) {
				t.Errorf("%s: a wrong want in step %d gave %+v", c.Name, i+1, f)
			}
		}
	}
}

func TestFailureIsShrunkSavedAndReplayed(t *testing.T) {
	for name, want := range map[string]struct {
		broken promise.Promise
		steps  int
	}{
		"cache-answers-for-previous-key": {promise.Isolation, 3},
		"scan-skips-expiry":              {promise.TTLVisibility, 3},
		"page-boundary-skips":            {promise.Loops, 5},
		"read-error-is-absent":           {promise.ErrorsSurface, 1},
		"past-timer-lost":                {promise.Timers, 1},
		"restore-stamps-anew":            {promise.Checkpoints, 2},
	} {
		target := planted(name)
		f := runSuite(t, properties.Suite{Target: target, Only: want.broken, Cases: 500, Short: true}).Failure
		if f == nil || f.Case.Size() > want.steps || f.Timeline[len(f.Timeline)-1].Kind != reports.Broken {
			t.Fatalf("%s: got %+v", name, f)
		}
		dir := t.TempDir()
		path, err := f.Save(dir)
		if again, _ := f.Save(dir); err != nil || again != path {
			t.Fatalf("%s: saved as %q and %q: %v", name, path, again, err)
		}
		saved, err := script.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if again := replay(t, target, saved[0]); again == nil || again.Violation.Promise != f.Violation.Promise || replay(t, inMemory, saved[0]) != nil {
			t.Errorf("%s: the saved case does not fail just with the fault: %+v", name, again)
		}
		if err := os.WriteFile(path, []byte("edited"), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Save(dir); err == nil {
			t.Errorf("%s: a file that had been edited was overwritten", name)
		}
	}
}

// firstCase returns the text of a campaign's first case, by making every case fail.
func firstCase(t *testing.T, seed uint64, shard properties.Shard) string {
	var text bytes.Buffer
	f := runSuite(t, properties.Suite{Target: planted("record-repeated"), Seed: seed, Shard: shard, ShrinkBudget: 1}).Failure
	if err := script.Write(&text, f.Original); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestSeedAndShardChooseTheCases(t *testing.T) {
	seen := map[string]bool{firstCase(t, 8, properties.Shard{}): true}
	for index := 1; index <= 4; index++ {
		shard := properties.Shard{Index: index, Count: 4}
		text := firstCase(t, 7, shard)
		if seen[text] || text != firstCase(t, 7, shard) {
			t.Errorf("shard %v shares its first case, or does not repeat it", shard)
		}
		seen[text] = true
	}
	for _, bad := range []string{"0/4", "5/4", "2", "1/2x", "-1/-1", ""} {
		if new(properties.Shard).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("shard %q was accepted", bad)
		}
	}
}

func TestTooFewCasesAreInconclusive(t *testing.T) {
	verdicts := map[int]reports.Verdict{}
	for _, cases := range []int{1, 40} {
		suite, result := properties.Suite{Target: inMemory, Only: promise.Loops, Cases: cases}, new(reports.Result)
		suite.Judge(result, runSuite(t, suite))
		verdicts[cases] = result.Verdict
	}
	if want := map[int]reports.Verdict{1: reports.Inconclusive, 40: reports.Pass}; !reflect.DeepEqual(verdicts, want) {
		t.Errorf("got %v, want %v", verdicts, want)
	}
}

func TestDefaultCampaignIgnoresTheMachinesSpeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := properties.Suite{Target: inMemory, Only: promise.ErrorsSurface, Progress: func(int64) { time.Sleep(time.Minute) }}
		if cases := runSuite(t, slow).Cases; cases != properties.DefaultCases {
			t.Errorf("at a minute a case, it ran %d", cases)
		}
		if slow.Budget = time.Hour; runSuite(t, slow).Cases != 60 {
			t.Error("a budget did not end it")
		}
	})
}

func TestEmptyTargetIsRefused(t *testing.T) {
	if _, err := (properties.Suite{Only: promise.Timers, Cases: 1}).Run(t.Context()); err == nil {
		t.Error("cases ran with neither a backend nor a subject")
	}
}
