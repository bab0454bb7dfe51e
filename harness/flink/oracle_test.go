package flink

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend"
	"github.com/keystress/keystress/reports"
)

func exampleFiles(t *testing.T) []string {
	files, err := filepath.Glob("differences/*.json")
	must(t, err)
	return files
}

func startOracle(t *testing.T, b harness.Backend) backend.Subject {
	target, stop, err := b.External.Start(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(stop)
	return target
}

func TestExamplesFollowTheContract(t *testing.T) {
	result, err := suite.Replay(t.Context(), suite.Target{Backend: inMemory}, exampleFiles(t))
	wantVerdict(t, reports.Pass, result, err)
}

func TestRecordedAnswersAreStillFlinks(t *testing.T) {
	needFlink(t)
	for _, b := range both {
		result, err := suite.Replay(t.Context(), suite.Target{Backend: b}, []string{
			"../../internal/subject/backend/testdata/flink/cases.jsonl",
		})
		wantVerdict(t, reports.Pass, result, err)
		if i := slices.IndexFunc(result.Checks, func(c reports.Check) bool { return c.Note != "" }); i >= 0 {
			t.Errorf("on %s: %+v", b.Name, result.Checks[i])
		}
	}
}

func TestGeneratedCasesAgree(t *testing.T) {
	needFlink(t)
	for _, b := range both {
		result, err := suite.Verify(t.Context(), suite.Target{Backend: b}, suite.Search{Seed: 1, Cases: 200})
		wantVerdict(t, reports.Pass, result, err)
		if want := map[string]int{Heap.Name: 8, RocksDB.Name: 7}[b.Name]; len(result.Checks) != want {
			t.Errorf("%s reproduced %d known differences, want %d", b.Name, len(result.Checks), want)
		}
	}
}

func TestReplayNamesKnownDifferences(t *testing.T) {
	needFlink(t)
	for _, b := range both {
		result, err := suite.Replay(t.Context(), suite.Target{Backend: b}, exampleFiles(t))
		wantVerdict(t, reports.Pass, result, err)
		want := []string{"change-during-loop", "expired-entry-removed-twice", "is-empty-counts-expired", "map-order"}
		if b.Name == Heap.Name {
			want = append(want, "cleanup-detaches-loop")
		} else {
			want = append(want, "reduce-at-end-of-time")
		}
		for _, check := range result.Checks {
			if strings.HasSuffix(check.Note, ": "+check.Name) != slices.Contains(want, check.Name) {
				t.Errorf("on %s, case %s has the note %q", b.Name, check.Name, check.Note)
			}
		}
	}
}

// A tampered is Flink with a difference planted between it and the model.
type tampered struct {
	script.Runtime
	call func(script.Caller, script.Call) (script.Answer, error)
}

func (s tampered) Run(ctx context.Context, c *script.Case, handle script.Handler) error {
	return s.Runtime.Run(ctx, c, func(record script.Record, flink script.Caller) error {
		return handle(record, func(call script.Call) (script.Answer, error) { return s.call(flink, call) })
	})
}

func skipsField(field string) func(script.Caller, script.Call) (script.Answer, error) {
	return func(flink script.Caller, call script.Call) (script.Answer, error) {
		a, err := flink(call)
		if call.Op == script.Next && a.Found && a.Field == field {
			return flink(call)
		}
		return a, err
	}
}

// Each planted difference looks like a known one.
func TestOtherDifferencesFail(t *testing.T) {
	needFlink(t)
	honest := startOracle(t, Heap)
	for name, call := range map[string]func(script.Caller, script.Call) (script.Answer, error){
		"a loop skips an entry": skipsField("y"),
		"no map is empty": func(flink script.Caller, call script.Call) (script.Answer, error) {
			a, err := flink(call)
			a.Found = a.Found || call.Op == script.IsEmpty
			return a, err
		},
		"a stored value changes": func(flink script.Caller, call script.Call) (script.Answer, error) {
			if call.Op == script.Put {
				call.Values = []int64{call.Values[0] + 1}
			}
			return flink(call)
		},
	} {
		target := honest
		target.External = tampered{honest.External, call}
		target.Short = true
		c, err := campaign.New(target, campaign.Settings{Seed: 1, FailFast: true, ShrinkBudget: 1})
		must(t, err)
		must(t, c.Search(t.Context(), campaign.Length{Cases: 200}))
		if len(c.Failures()) == 0 {
			t.Errorf("%s: it passed", name)
		}
	}
}

func TestNoDifferenceHidesBehindAKnownOne(t *testing.T) {
	needFlink(t)
	target := startOracle(t, Heap)
	honest := target.External
	for name, field := range map[string]string{"map-order": "ad", "change-during-loop": "f0000007"} {
		c, err := example(name)
		must(t, err)
		target.External = tampered{honest, skipsField(field)}
		outcome, err := target.Run(t.Context(), c, nil)
		must(t, err)
		if len(outcome.Violations) == 0 {
			t.Errorf("a skipped entry passed as %s", name)
		}
	}
}

func TestAKnownDifferenceThatChangesFails(t *testing.T) {
	needFlink(t)
	heap, rocksDB := startOracle(t, Heap), startOracle(t, RocksDB)
	d := heap.Deviations.Differences[0]
	d.On = rocksDB.Deviations.Differences[0].On
	if check := d.Reproduce(t.Context()); check.Verdict != reports.Fail {
		t.Errorf("RocksDB passed for the heap: %+v", check)
	}
}
