package storecheck

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/properties/internal/storecheck/drive"
	"github.com/keystress/keystress/properties/internal/storecheck/history"
	"github.com/keystress/keystress/properties/internal/storecheck/scenario"
	"github.com/keystress/keystress/properties/internal/storecheck/toystore"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/properties/watch"
)

// campaignOn returns a campaign on a store, or in a child runs its case and ends the test.
func campaignOn(t *testing.T, open func(string) (drive.Store, error), traits scenario.Traits) Campaign {
	t.Helper()
	site := Site{Test: t.Name()}
	if InChild() {
		bubble := func(run func()) { synctest.Test(t, func(*testing.T) { run() }) }
		if _, err := site.Serve(t.Context(), drive.Subject{Open: open, Traits: traits, Bubble: bubble}); err != nil {
			t.Fatal(err)
		}
		t.SkipNow()
	}
	return Campaign{Execute: site.Execute, Traits: traits, Seed: 1, Cases: 16}
}

// find explores until the campaign makes a finding of a name.
func find(t *testing.T, c Campaign, name string) *Failure {
	t.Helper()
	report := c.newReport()
	for report.failures[name] == nil {
		if _, err := c.explore(t.Context(), report); err != nil || report.Cases > 400 {
			t.Fatalf("no %s in %d cases, but %v; error: %v", name, report.Cases, report.failures, err)
		}
	}
	t.Logf("found in case %d: %s", report.Cases, report.failures[name].Problem)
	return report.failures[name]
}

func TestPlantedFaultsAreFound(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			find(t, campaignOn(t, fault.open, toystore.Traits()), fault.finding)
		})
	}
}

func TestSpinningIsAHang(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it takes seconds of processor time, which only Unix reports")
	}
	t.Parallel()
	find(t, campaignOn(t, spinsOnDelete.open, toystore.Traits()), "no-hang/spin")
}

func TestRaceIsFound(t *testing.T) {
	if !watch.RaceDetector {
		t.Skip("it needs -race")
	}
	failure := find(t, campaignOn(t, countsWithoutLock.open, toystore.Traits()), "no-race/detector")
	if !strings.Contains(failure.Stacks, "faults_test.go") {
		t.Errorf("the stacks do not show the store:\n%s", failure.Stacks)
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
			report, err := campaignOn(t, honest.open, traits).Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, failure := range report.Failures() {
				t.Error(failure.Explain())
			}
			if i := slices.IndexFunc(report.Verdicts(), Verdict.Inconclusive); i >= 0 {
				t.Errorf("inconclusive: %v", report.Verdicts()[i])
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
	result, err := campaignOn(t, v.open, toystore.Traits()).Execute(t.Context(), both)
	if err != nil || len(result.Findings) > 0 {
		t.Errorf("findings %v, error %v", result.Findings, err)
	}
}

func TestFailureIsShrunkSavedAndReplayed(t *testing.T) {
	late := withTTL(func(ttl time.Duration) time.Duration { return max(ttl, 2*ttl) })
	c := campaignOn(t, late.open, toystore.Traits())
	failure := find(t, c, "ttl-visibility/get")
	c.shrink(t.Context(), failure, time.Minute)
	if steps := failure.Case.Lines(); len(steps) > 3 {
		t.Errorf("shrunk to %q, want a set, a sleep and a get", steps)
	}
	path, err := failure.Save(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	saved, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	report, err := c.Replay(t.Context(), saved)
	if err != nil || len(report.Failures()) != 1 || !reflect.DeepEqual(report.Failures()[0].Finding, failure.Finding) {
		t.Errorf("the replay gave %v and error %v, want %v", report.Failures(), err, failure)
	}
}

func TestNoPassWithoutWitnesses(t *testing.T) {
	idle := func(context.Context, scenario.Case) (drive.Result, error) {
		return drive.Result{Witnesses: history.Witnesses{history.CallReturned: 1}}, nil
	}
	report, err := Campaign{Execute: idle, Cases: 2}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range report.Verdicts() {
		witnessed := v.Promise == promise.NoError || v.Promise == promise.NoPanic
		if want := !witnessed && v.NotChecked == ""; v.Inconclusive() != want {
			t.Errorf("%s: inconclusive is %v, want %v", v.Promise, v.Inconclusive(), want)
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
			if _, err := campaignOn(t, open, scenario.Traits{}).Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got error %v", err)
			}
		})
	}
	if _, err := (Site{Test: "TestThatIsNotThere"}).Execute(t.Context(), scenario.Case{}); err == nil {
		t.Error("a child that never came to the store gave a verdict")
	}
}

func TestWaivers(t *testing.T) {
	for name, granted := range map[string]bool{
		"no-leak": true, "scans/scan": true, "isolation": false, "deletion/get": false, "no-panic/scan": false, "leak": false, "": false,
	} {
		if err := (Waivers{{name, "known"}}).Validate(); (err == nil) != granted {
			t.Errorf("waiving %q: error %v", name, err)
		}
	}
	if (Waivers{{Name: "no-leak"}}).Validate() == nil {
		t.Error("a waiver without a reason was granted")
	}
	if (Waivers{{Name: "scans/scan"}}).For("scans/scan-beside-calls") != nil {
		t.Error("a waiver covers a finding that it does not name")
	}
}
