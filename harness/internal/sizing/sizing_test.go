package sizing_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/sizing"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

var fewKeys = loadgen.Spec{Dist: loadgen.Zipf, Keys: 300, Skew: 0.8, Seed: 2, Events: 20_000}

func TestTrends(t *testing.T) {
	for name, test := range map[string]struct {
		workload.Workload
		want figures.Trend
	}{
		"a window":            {jobOf(windows(false), time.Second), figures.Level},
		"a leaking window":    {jobOf(windows(true), time.Second), figures.Growing},
		"a list with no end":  {jobOf(journal, 0), figures.Growing},
		"a value that swells": {jobOf(swelling, time.Second), figures.Growing},
		"a long TTL":          {jobOf(buffer, time.Hour), figures.Rising},
		"a short TTL":         {jobOf(throttle, time.Second), figures.Level},
	} {
		result := run(t, configOf(test.Workload, fewKeys))
		noted := strings.Contains(strings.Join(result.Notes, ""), "has not levelled off")
		if got := result.Sizing.States[0].Trend; got != test.want || noted != (got == figures.Growing) {
			t.Errorf("%s: the trend is %s, with the notes %q; want %s", name, got, result.Notes, test.want)
		}
	}
}

func TestSizesAddUpToWhatIsAudited(t *testing.T) {
	config := configOf(subjects["visits"](2*time.Second), fewKeys)
	config.NoVerify = false
	result := run(t, config)
	var items int64
	for _, o := range result.Sizing.States[:2] {
		items += o.Items
	}
	if audited := result.Witnesses["item-audited"]; items != audited || items == 0 {
		t.Errorf("the states have %d items, and the audit found %d", items, audited)
	}
}

func TestTablesThatDoNotCountGiveOneTotal(t *testing.T) {
	config := configOf(workload.Pairs, fewKeys)
	config.Backend.Open = engines.WrapTables(memory.Open, func(t engines.Table) engines.Table { return t })
	result := run(t, config)
	if states := result.Sizing.States; len(states) != 1 || states[0].Items != result.State.Items {
		t.Errorf("got %+v, want one state of %d items", states, result.State.Items)
	}
}

func TestLimits(t *testing.T) {
	// Windows are empty at the end of this input, so only their peak breaks a limit.
	config := configOf(jobOf(windows(false), time.Second), fewKeys)
	config.Load.Events++
	for _, test := range []struct {
		harness.Limits
		broken string
	}{
		{harness.Limits{MaxP99: time.Hour, MaxState: 1 << 20, MinRate: 1}, ""},
		{harness.Limits{MaxP99: time.Nanosecond, MinRate: 1}, "max-p99"},
		{harness.Limits{MaxState: 2000}, "max-state"},
		{harness.Limits{MinRate: 1e12}, "min-rate"},
	} {
		config.Limits = test.Limits
		result := run(t, config)
		var broken string
		for _, v := range result.Violations {
			broken += v.Promise
		}
		if broken != test.broken || result.Verdict.ExitStatus() != min(len(broken), 1) {
			t.Errorf("%+v: %s with %q broken, want %q", test.Limits, result.Verdict, broken, test.broken)
		}
	}
}

func TestALimitThatWasNotMeasuredIsNoPass(t *testing.T) {
	for _, limits := range []harness.Limits{{MaxP99: time.Hour}, {MaxState: 1 << 40}} {
		result := &reports.Result{Verdict: reports.Pass, Run: &reports.Run{Events: 1}}
		sizing.Apply(result, harness.Config{Load: fewKeys, Limits: limits})
		if result.Verdict != reports.Inconclusive {
			t.Errorf("%+v: got %s", limits, result.Verdict)
		}
	}
}

// queue stands for a job that handles 50,000 events a second, and whose latency rises as that nears.
func queue(_ context.Context, c harness.Config) (*reports.Result, error) {
	const capacity = 50_000
	run := &reports.Run{Events: 1, EventsPerSecond: capacity, Latency: &reports.Latency{P99: time.Hour}}
	if c.Rate > 0 {
		run.Rate = &reports.Rate{Offered: c.Rate, Held: c.Rate < capacity}
	}
	if c.Rate < capacity {
		run.Latency.P99 = time.Duration(float64(time.Millisecond) / (1 - c.Rate/capacity))
	}
	return &reports.Result{Verdict: reports.Pass, Run: run}, nil
}

func TestFindRate(t *testing.T) {
	for _, test := range []struct {
		harness.Limits
		highest float64
		verdict reports.Verdict
	}{
		{harness.Limits{}, 50_000, reports.Pass},
		{harness.Limits{MaxP99: 4 * time.Millisecond}, 37_500, reports.Pass},
		{harness.Limits{MaxP99: 1010 * time.Microsecond}, 495, reports.Pass},
		{harness.Limits{MaxP99: 2 * time.Millisecond, MinRate: 30_000}, 25_000, reports.Fail},
		{harness.Limits{MaxP99: time.Microsecond}, 0, reports.Fail},
	} {
		result, err := sizing.FindRate(t.Context(), harness.Config{Limits: test.Limits, FindRate: true}, queue)
		if err != nil {
			t.Fatal(err)
		}
		got := result.RateSearch.Highest
		if got > test.highest || got < test.highest/1.05 || result.Verdict != test.verdict {
			t.Errorf("%+v: %s at %v events/s, want %s at %v",
				test.Limits, result.Verdict, got, test.verdict, test.highest)
		}
	}
}
