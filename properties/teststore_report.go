package properties

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/keystress/keystress/properties/internal/gotest"
	"github.com/keystress/keystress/properties/internal/storecheck"
	"github.com/keystress/keystress/properties/promise"
)

// A storeReporter runs a campaign, and turns its report into subtests.
type storeReporter struct {
	site     storecheck.Site
	campaign storecheck.Campaign
}

func (r storeReporter) search(ctx context.Context, t *testing.T) {
	t.Helper()
	report, err := r.campaign.Run(ctx)
	t.Logf("%d cases with %s=%d", report.Cases, gotest.SeedVariable, r.campaign.Seed)
	if report.CutShort {
		t.Log("the search ended early, because hangs took too long")
	}
	if err != nil {
		t.Errorf("the search could not be finished: %v", err)
	}
	for _, verdict := range report.Verdicts() {
		if err == nil || len(verdict.Failures) > 0 {
			r.promise(t, verdict)
		}
	}
}

func (r storeReporter) replay(ctx context.Context, t *testing.T, path string) {
	t.Helper()
	saved, err := storecheck.Load(path)
	if err != nil {
		t.Fatalf("%s: %v", storeReplayVariable, err)
	}
	report, err := r.campaign.Replay(ctx, saved)
	if err != nil {
		t.Errorf("the replay could not be finished: %v", err)
	}
	t.Logf("replayed the case of %s %d times, with %d findings", saved.Name(), report.Cases, len(report.Failures()))
	for _, failure := range report.Failures() {
		r.finding(t, failure.Name(), failure, false)
	}
}

func (r storeReporter) promise(t *testing.T, v storecheck.Verdict) {
	t.Helper()
	r.subtest(t, string(v.Promise), len(v.Failures) > 0 || v.Inconclusive(), func(t *testing.T) {
		t.Helper()
		r.noteIdleWaivers(t, v)
		for _, failure := range v.Failures {
			r.finding(t, failure.Situation, failure, true)
		}
		switch {
		case t.Failed():
		case len(v.Failures) > 0:
			t.Skip("broken, and waived")
		case v.NotChecked != "":
			t.Skipf("not checked: %s", v.NotChecked)
		case v.Inconclusive():
			r.skipIfWaived(t, string(v.Promise), "inconclusive: "+v.Evidence())
			t.Errorf("inconclusive, since a hazard never occurred: %s", v.Evidence())
		default:
			t.Logf("witnesses: %s", v.Evidence())
		}
	})
}

func (r storeReporter) finding(t *testing.T, name string, failure *storecheck.Failure, save bool) {
	t.Helper()
	r.subtest(t, name, true, func(t *testing.T) {
		t.Helper()
		seen := fmt.Sprintf("seen in %d of the cases, first after %v", failure.Seen, failure.After.Round(time.Millisecond))
		r.skipIfWaived(t, failure.Name(), seen+": "+failure.Problem)
		text := failure.Explain() + seen
		if save {
			text += "\n" + r.replayHint(failure)
		}
		t.Error(text)
	})
}

// subtest runs report as a subtest. If -run or -skip leaves out one that has
// news, that is said, so that a filter is no silent waiver.
func (r storeReporter) subtest(t *testing.T, name string, news bool, report func(*testing.T)) {
	t.Helper()
	ran := false
	t.Run(name, func(t *testing.T) {
		t.Helper()
		ran = true
		report(t)
	})
	if news && !ran {
		t.Logf("%s did not pass, but was not selected", name)
	}
}

func (r storeReporter) skipIfWaived(t *testing.T, name, what string) {
	t.Helper()
	if waiver := r.campaign.Waivers.For(name); waiver != nil {
		t.Skipf("WAIVED %s: %s\n%s", waiver.Name, waiver.Reason, what)
	}
}

// noteIdleWaivers does not fail the test, since a rare bug does not show in every run.
func (r storeReporter) noteIdleWaivers(t *testing.T, v storecheck.Verdict) {
	t.Helper()
	for _, waiver := range r.campaign.Waivers {
		used := slices.ContainsFunc(v.Failures, func(f *storecheck.Failure) bool { return waiver.Covers(f.Name()) })
		if waiver.Promise() == v.Promise && !used && !v.Inconclusive() {
			t.Logf("the waiver of %s was not needed in this run", waiver.Name)
		}
	}
}

func (r storeReporter) replayHint(failure *storecheck.Failure) string {
	path, err := failure.Save(os.Getenv(storeSaveVariable))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return fmt.Sprintf("the case could not be saved: %v", err)
	}
	flags := ""
	if failure.Promise == promise.NoRace {
		flags = " -race"
	}
	return fmt.Sprintf("replay, in the test's folder:\n  %s=%s go test%s -count=1 -run %s .",
		storeReplayVariable, gotest.Quote(path), flags, gotest.Quote(gotest.Pattern(r.site.Test)))
}
