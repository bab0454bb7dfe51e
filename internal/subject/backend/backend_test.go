package backend_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

var inMemory = backend.Subject{Backend: memory.Open}

func planted(name string) backend.Subject {
	faults := fault.All()
	i := slices.IndexFunc(faults, func(f *fault.Fault) bool { return f.Name == name })
	return backend.Subject{Backend: memory.Open, Fault: faults[i], Short: true}
}

func search(t *testing.T, subject backend.Subject, cases int, aim promise.Promise) *campaign.Campaign[*script.Case] {
	t.Helper()
	c, err := campaign.New(subject, campaign.Settings{})
	if err == nil {
		err = c.Search(t.Context(), campaign.Length{Cases: cases}, aim)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func replay(t *testing.T, subject backend.Subject, c *script.Case) *verdict.Violation {
	t.Helper()
	outcome, err := subject.Run(t.Context(), c, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(outcome.Violations) == 0 {
		return nil
	}
	return outcome.Violations[0]
}

func TestFlinksRecordedAnswers(t *testing.T) {
	cases, err := script.ReadFile("testdata/flink/cases.jsonl")
	if err != nil || len(cases) != 160 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		if f := replay(t, inMemory, c); f != nil {
			t.Errorf("%s: %v", c.Name, f)
		}
		if i := slices.IndexFunc(c.Steps, func(s script.Step) bool { return s.Want != "" }); i >= 0 {
			c.Steps[i].Want = "-1"
			if f := replay(t, inMemory, c); f == nil || !strings.HasPrefix(f.Where, fmt.Sprintf("step %d,", i+1)) {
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
		subject := planted(name)
		failures := search(t, subject, 500, want.broken).Failures()
		if len(failures) != 1 {
			t.Fatalf("%s: got %v", name, failures)
		}
		f := failures[0]
		if timeline := f.Violation.Timeline; f.Case.Size() > want.steps ||
			timeline[len(timeline)-1].Kind != reports.Broken {
			t.Fatalf("%s: got %+v", name, f)
		}
		if err := campaign.Save(subject, f, t.TempDir()); err != nil {
			t.Fatal(err)
		}
		saved, err := subject.Load(f.File)
		if err != nil {
			t.Fatal(err)
		}
		again := replay(t, subject, saved[0].Case)
		if again == nil || again.Promise != f.Violation.Promise || replay(t, inMemory, saved[0].Case) != nil {
			t.Errorf("%s: the saved case does not fail just with the fault: %+v", name, again)
		}
	}
}

// A lossyTable loses one write, by its number.
type lossyTable struct {
	engines.Table
	writesLeft int
}

func (l *lossyTable) Put(key, field []byte, item engines.Item) error {
	l.writesLeft--
	if l.writesLeft == 0 {
		return nil
	}
	return l.Table.Put(key, field, item)
}

func TestALargeFailureShrinksByItsCounts(t *testing.T) {
	const lost = 1001
	subject := backend.Subject{Backend: engines.WrapTables(memory.Open, func(table engines.Table) engines.Table {
		return &lossyTable{table, lost}
	})}
	large := &script.Case{
		States: []script.State{{Name: "s", Kind: probe.ValueKind}},
		Steps: []script.Step{
			{Op: script.Set, Value: 1, Keys: script.Keys{Count: 150_000, Series: script.Series{Scatter: true}}},
			{Op: script.Flush},
			{Op: script.Get, Keys: script.Keys{Count: 75_000, Series: script.Series{Stride: 2, Scatter: true}}},
		},
	}
	f, err := campaign.Reduce(t.Context(), subject, large, time.Hour)
	if err != nil || f == nil {
		t.Fatal(f, err)
	}
	if steps := f.Case.Steps; len(steps) != 1 || steps[0].Keys != (script.Keys{Count: lost}) {
		t.Errorf("it has shrunk to %+v", steps)
	}
}

func TestCasesOfFormat1StillShowTheirFaults(t *testing.T) {
	files, _ := filepath.Glob("testdata/format-1/*.json")
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		saved, err := script.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		faulty := planted(strings.TrimSuffix(filepath.Base(file), ".json"))
		if replay(t, faulty, saved[0]) == nil || replay(t, inMemory, saved[0]) != nil {
			t.Errorf("%s does not fail just with its fault", file)
		}
	}
}

func TestTooFewCasesAreInconclusive(t *testing.T) {
	for cases, want := range map[int]reports.Verdict{1: reports.Inconclusive, 40: reports.Pass} {
		var result reports.Result
		search(t, inMemory, cases, promise.Loops).Judge(&result)
		if result.Verdict != want {
			t.Errorf("%d cases gave %s, want %s", cases, result.Verdict, want)
		}
	}
}

func TestEmptySubjectIsRefused(t *testing.T) {
	_, err := backend.Subject{}.Run(t.Context(), new(script.Case), nil)
	if err == nil || !strings.Contains(err.Error(), "no backend") {
		t.Errorf("a case with neither a backend nor an external runtime gave %v", err)
	}
}
