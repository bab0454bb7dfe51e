package store

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/campaign/gotest"
	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/subject/store/toystore"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// subjectOn returns the subject of a store, or in a child runs its case and ends the test.
func subjectOn(t *testing.T, open func(string) (drive.Store, error), traits scenario.Traits) *Subject {
	t.Helper()
	call := TestCall{Test: t.Name()}
	if gotest.InChild() {
		bubble := func(run func()) { synctest.Test(t, func(*testing.T) { run() }) }
		if _, err := call.Serve(t.Context(), drive.Config{Open: open, Traits: traits, Bubble: bubble}); err != nil {
			t.Fatal(err)
		}
		t.SkipNow()
	}
	return &Subject{Execute: call.Execute, Traits: traits}
}

type failure = campaign.Failure[scenario.Case]

// find searches until there is a failure of a name, and leaves it as it is.
func find(t *testing.T, s *Subject, name string) *failure {
	t.Helper()
	c, err := campaign.New(s, campaign.Settings{Seed: 1, ShrinkBudget: 1})
	for cases := 0; err == nil && cases < 400; cases++ {
		err = c.Search(t.Context(), campaign.Length{Cases: 1})
		for _, f := range c.Failures() {
			if strings.HasPrefix(f.Violation.Name()+"/", name+"/") {
				return f
			}
		}
	}
	t.Fatalf("no %s, but %v; error: %v", name, c.Failures(), err)
	return nil
}

func judge(t *testing.T, s *Subject, cases int) (*reports.Result, error) {
	t.Helper()
	result := new(reports.Result)
	c, err := campaign.New(s, campaign.Settings{Seed: 1})
	if err == nil {
		err = c.Search(t.Context(), campaign.Usual(cases))
		c.Judge(result)
	}
	return result, err
}

func TestPlantedFaultsAreFound(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			find(t, subjectOn(t, fault.open, toystore.Traits()), fault.finding)
		})
	}
}

func TestKeptDeadlinesHideNoLostWrite(t *testing.T) {
	traits := toystore.Traits()
	traits.OverwriteKeepsDeadline = true
	find(t, subjectOn(t, keepsDeadline(true).open, traits), "retention/get/over-expired")
}

func TestSpinningIsAHang(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it takes seconds of processor time, which only Unix reports")
	}
	t.Parallel()
	find(t, subjectOn(t, spinsOnDelete.open, toystore.Traits()), "no-hang/spin")
}

func TestRaceIsFound(t *testing.T) {
	if !watch.RaceDetector {
		t.Skip("it needs -race")
	}
	f := find(t, subjectOn(t, countsWithoutLock.open, toystore.Traits()), "no-race/detector")
	if !strings.Contains(f.Violation.Detail, "faults_test.go") {
		t.Errorf("the stacks do not show the store:\n%s", f.Violation.Detail)
	}
}

// Most of these stores are among the faults too, where their trait is not declared.
func TestHonestStoresPass(t *testing.T) {
	for name, honest := range map[string]struct {
		variant
		declare func(*scenario.Traits)
	}{
		"exact":      {variant{}, func(*scenario.Traits) {}},
		"touching":   {touchOnGet, func(tr *scenario.Traits) { tr.TouchOnGet = true }},
		"lingering":  {expiresOnlyBySweep, func(tr *scenario.Traits) { tr.Linger = toystore.SweepEvery }},
		"evicting":   {evictsOnSweep, func(tr *scenario.Traits) { tr.Evicts = true }},
		"telling":    {evicts(true), func(tr *scenario.Traits) { tr.Evicts = true }},
		"updating":   {withExtras(func(*drive.Store, *toystore.Store) {}), func(*scenario.Traits) {}},
		"keeping":    {keepsDeadline(false), func(tr *scenario.Traits) { tr.OverwriteKeepsDeadline = true }},
		"repeating":  {scansTwice, func(tr *scenario.Traits) { tr.ScanRepeats = true }},
		"settling":   {writesLater, func(*scenario.Traits) {}},
		"plain keys": {withKey(strings.ToLower), func(tr *scenario.Traits) { tr.PlainKeys, tr.MaxKeys = true, 5 }},
		"one TTL": {
			withTTL(func(time.Duration) time.Duration { return 3 * time.Second }),
			func(tr *scenario.Traits) { tr.FixedTTL, tr.ZeroTTLKeeps = 3*time.Second, false },
		},
		"coarse": {
			withTTL(func(ttl time.Duration) time.Duration {
				return min(ttl, time.Hour) - time.Duration(time.Now().Nanosecond())
			}),
			func(tr *scenario.Traits) { tr.Resolution, tr.MaxTTL = time.Second, time.Hour },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			traits := toystore.Traits()
			honest.declare(&traits)
			result, err := judge(t, subjectOn(t, honest.open, traits), 16)
			if err != nil || result.Verdict != reports.Pass {
				t.Errorf("got %s, %+v; error %v", result.Headline(), result.Violations, err)
			}
		})
	}
}

func TestSlownessIsNoHang(t *testing.T) {
	// Made outside the bubble, this timer runs on real time.
	slow := time.After(time.Second)
	v := onDelete(func(toy *toystore.Store) {
		toy.Lock()
		defer toy.Unlock()
		if slow != nil {
			<-slow
			slow = nil
		}
	})
	remove := []scenario.Step{{Op: scenario.Delete}}
	both := scenario.Case{Steps: []scenario.Step{{Op: scenario.Together, Workers: [][]scenario.Step{remove, remove}}}}
	t.Parallel()
	result, err := subjectOn(t, v.open, toystore.Traits()).Execute(t.Context(), drive.Task{Case: both})
	if err != nil || len(result.Violations) > 0 {
		t.Errorf("findings %v, error %v", result.Violations, err)
	}
}

func TestFailureIsShrunkSavedAndReplayed(t *testing.T) {
	late := withTTL(func(ttl time.Duration) time.Duration { return max(ttl, 2*ttl) })
	s := subjectOn(t, late.open, toystore.Traits())
	f, err := campaign.Reduce(t.Context(), s, find(t, s, "ttl-visibility/get/new-key").Case, time.Minute)
	if err != nil || f == nil {
		t.Fatalf("the case did not fail again; error %v", err)
	}
	if steps := f.Case.Lines(); len(steps) > 3 {
		t.Errorf("shrunk to %q, want a set, a sleep and a read", steps)
	}
	if err := campaign.Save(s, f, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if got := replay(t, s, f.File); len(got) != 1 || !reflect.DeepEqual(got[0].Violation, f.Violation) {
		t.Errorf("the replay gave %v, want %v", got, f)
	}
}

func replay(t *testing.T, s *Subject, path string) []*failure {
	t.Helper()
	saved, err := s.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	c, err := campaign.New(s, campaign.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	_, failures, err := c.Replay(t.Context(), path, saved[0])
	if err != nil {
		t.Fatal(err)
	}
	return failures
}

func TestSavedFailureOfFormat1(t *testing.T) {
	hidesAKey := variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
		s.Scan = func(visit func(key, value string) bool) error {
			return inner.Scan(func(key, value string) bool { return key == "k0" || visit(key, value) })
		}
	}}
	got := replay(t, subjectOn(t, hidesAKey.open, toystore.Traits()), "testdata/format-1/scan-beside-cleanup.json")
	if len(got) != 1 || got[0].Violation.Name() != "scans/scan-beside-cleanup/missed" {
		t.Errorf("the replay gave %v", got)
	}
}

func TestNoPassWithoutWitnesses(t *testing.T) {
	idle := func(context.Context, drive.Task) (drive.Result, error) {
		return drive.Result{Witnesses: map[string]int64{history.CallReturned.Name: 1}}, nil
	}
	result, err := judge(t, &Subject{Execute: idle}, 2)
	if err != nil || result.Verdict != reports.Inconclusive {
		t.Fatalf("got %s, error %v", result.Verdict, err)
	}
	for _, row := range result.Promises {
		witnessed := row.Name == string(promise.NoError) || row.Name == string(promise.NoPanic)
		if (row.Verdict == reports.Pass) != witnessed {
			t.Errorf("%s is %s", row.Name, row.Verdict)
		}
	}
}

func TestTroubleThatIsNotTheStoresIsAnError(t *testing.T) {
	for want, open := range map[string]func(string) (drive.Store, error){
		"must have Set": func(string) (drive.Store, error) { return drive.Store{}, nil },
		"from outside": func(string) (drive.Store, error) {
			self, err := os.FindProcess(os.Getpid())
			return drive.Store{}, errors.Join(err, self.Signal(syscall.SIGKILL))
		},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := judge(t, subjectOn(t, open, scenario.Traits{}), 1)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got error %v", err)
			}
		})
	}
	if _, err := (TestCall{Test: "TestThatIsNotThere"}).Execute(t.Context(), drive.Task{}); err == nil {
		t.Error("a child that never came to the store gave a verdict")
	}
}
