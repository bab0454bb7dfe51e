package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

var tenPercent = Thresholds{Throughput: 0.1}

// benchmark has one cell, whose ten repeats lie within 1% of the given figures.
func benchmark(throughput, p99, memory float64) *reports.Result {
	around := func(centre float64) figures.Estimate {
		var samples []float64
		for i := range 10 {
			samples = append(samples, centre*(1+float64(i)/1000))
		}
		return estimate(samples...)
	}
	return &reports.Result{Command: "bench", Verdict: reports.Pass, Bench: &figures.Bench{Cells: []figures.Cell{{
		Name: "count", Settings: map[string]string{"keys": "10"}, Events: 1e6, Digest: "0",
		Throughput: around(throughput), P99: around(p99), Memory: around(memory),
	}}}}
}

func ExampleResults() {
	result := Results(benchmark(5e6, 2e6, 1e8), benchmark(4e6, 2e6, 1e8), Thresholds{Throughput: 0.1})
	fmt.Println(result.Headline())
	// Output: FAIL  compare: throughput of count went from 5.02M/s to 4.02M/s (-20.0%)
}

func TestGate(t *testing.T) {
	measured := func(throughput, p99, memory float64) func(_, _ *reports.Result) {
		return func(_, r *reports.Result) { *r = *benchmark(throughput, p99, memory) }
	}
	breaks := func(r *reports.Result, promise string) {
		r.Verdict, r.Violations = reports.Fail, []reports.Violation{{Promise: promise}}
	}
	for name, c := range map[string]struct {
		change func(older, newer *reports.Result)
		want   reports.Verdict
		says   string
	}{
		"same":             {measured(1e6, 1e6, 1e8), reports.Pass, ""},
		"within threshold": {measured(0.93e6, 1.4e6, 1.05e8), reports.Pass, ""},
		"better":           {measured(2e6, 1e5, 1e7), reports.Pass, "better"},
		"slower":           {measured(0.8e6, 1e6, 1e8), reports.Fail, "throughput of count"},
		"longer tail":      {measured(1e6, 2e6, 1e8), reports.Fail, "p99 latency of count"},
		"more memory":      {measured(1e6, 1e6, 1.2e8), reports.Fail, "peak memory of count"},
		"worst first":      {measured(0.85e6, 1.6e6, 1.5e8), reports.Fail, "compare: peak memory of count"},
		"few samples": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Throughput = estimate(1, 2, 3, 4) }, reports.Inconclusive,
			"too few samples",
		},
		"other settings": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Settings["keys"] = "11" }, reports.Inconclusive,
			`--keys is "10" and "11"`,
		},
		"planted fault": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Settings["fault"] = "stall" }, reports.Pass, "",
		},
		"lost cell": {
			func(_, r *reports.Result) { r.Bench.Cells = nil }, reports.Inconclusive, "only the old result has count",
		},
		"other machine": {func(_, r *reports.Result) { r.Machine.Cores = 64 }, reports.Pass, "the machines differ"},
		"other outputs": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Digest = "1" }, reports.Fail, "outputs of count have changed",
		},
		"no outputs": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Digest = "" },
			reports.Inconclusive, "cannot be compared",
		},
		"other events": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Events = 5 },
			reports.Inconclusive, "the work differs",
		},
		"noisy, with the same median": {
			func(_, r *reports.Result) {
				r.Bench.Cells[0].Throughput = estimate(5e5, 6e5, 7e5, 1e6, 1.3e6, 1.4e6, 1.5e6)
			},
			reports.Inconclusive, "too noisy to rule out a regression of 10%",
		},
		"noisy, but only between better and much better": {
			func(_, r *reports.Result) { r.Bench.Cells[0].Throughput = estimate(2e6, 3e6, 5e6, 7e6, 9e6) },
			reports.Pass, "better",
		},
		"interrupted": {
			func(_, r *reports.Result) { r.Verdict = reports.Interrupted }, reports.Inconclusive, "is interrupted",
		},
		"new violation": {
			func(a, b *reports.Result) { breaks(a, "loops"); breaks(b, "isolation") }, reports.Fail,
			"new violation of isolation",
		},
		"known violation": {
			func(a, b *reports.Result) { breaks(a, "loops"); breaks(b, "loops") }, reports.Inconclusive,
			"both results fail",
		},
		"cured violation": {func(a, _ *reports.Result) { breaks(a, "loops") }, reports.Pass, ""},
	} {
		t.Run(name, func(t *testing.T) {
			older, newer := benchmark(1e6, 1e6, 1e8), benchmark(1e6, 1e6, 1e8)
			c.change(older, newer)
			got := Results(older, newer, tenPercent)
			var text strings.Builder
			if err := got.WriteText(&text); err != nil || got.Verdict != c.want ||
				!strings.Contains(text.String(), c.says) {
				t.Errorf("want %s and %q, got %v:\n%s", c.want, c.says, err, &text)
			}
		})
	}
}

// alarms counts the failures of a gate in 200 tries, on a machine that has noise
// in each repeat and drift from one pair of repeats to the next.
func alarms(gate func(_, _ *reports.Result, _ Thresholds) *reports.Result, speed, noise, drift float64) (n int) {
	random := rand.New(rand.NewPCG(1, 2))
	vary := func(spread float64) float64 { return math.Exp(spread * random.NormFloat64()) }
	for range 200 {
		var before, after []float64
		for range 10 {
			machine := 1e6 * vary(drift)
			before, after = append(before, machine*vary(noise)), append(after, speed*machine*vary(noise))
		}
		older, newer := benchmark(1, 1, 1), benchmark(1, 1, 1)
		older.Bench.Cells[0].Throughput, newer.Bench.Cells[0].Throughput = estimate(before...), estimate(after...)
		if gate(older, newer, tenPercent).Verdict == reports.Fail {
			n++
		}
	}
	return n
}

func TestGateFindsSlowdownsAndSparesNoise(t *testing.T) {
	pairs := func(older, newer *reports.Result, t Thresholds) *reports.Result { return Pairs(older, newer, t, 1) }
	if n := alarms(Results, 0.8, 0.1, 0); n < 180 {
		t.Errorf("a 20%% slowdown under 10%% noise was found %d times in 200", n)
	}
	if n := alarms(pairs, 0.8, 0.08, 0.5); n < 180 {
		t.Errorf("a 20%% slowdown on a drifting machine was found %d times in 200", n)
	}
	for _, noise := range []float64{0.05, 0.2, 1} {
		if apart, paired := alarms(Results, 1, noise, 0), alarms(pairs, 1, noise, 0); max(apart, paired) > 10 {
			t.Errorf("under noise of %v, identical builds failed %d times in 200, and %d in pairs",
				noise, apart, paired)
		}
	}
}

func TestAcceptedOutputsPassAndAreRecorded(t *testing.T) {
	older, newer := benchmark(1e6, 1e6, 1e8), benchmark(1e6, 1e6, 1e8)
	newer.Bench.Cells[0].Digest = "1"
	got := Results(older, newer, Thresholds{Throughput: 0.1, AcceptChangedOutputs: true})
	want := []figures.OutputChange{{Cell: "count", Old: "0", New: "1", Accepted: true}}
	if got.Verdict != reports.Pass || !slices.Equal(got.Comparison.Outputs, want) {
		t.Errorf("got %s with %+v", got.Headline(), got.Comparison.Outputs)
	}
}

func TestIntervalAgreesWithTheRankTests(t *testing.T) {
	near := func(got *figures.Interval, low, high float64) bool {
		return got != nil && math.Abs(got.Low-low) < 1e-6 && math.Abs(got.High-high) < 1e-6
	}
	before := []float64{100, 100, 100, 100, 100}
	after := []float64{120, 80, 90, 100, 110}
	// The chance of five pairs on one side is 1/32, so they give their range at 5%, and nothing at 2.5%.
	if got := changeInterval(before, after, true, 0.05); !near(got, -0.2, 0.2) {
		t.Errorf("five pairs at 5%%: got %v", got)
	}
	if got := changeInterval(before, after, true, 0.025); got != nil {
		t.Errorf("five pairs at 2.5%%: got %v", got)
	}
	// For five against five, U is at most 4 with a chance of 12/252, so the fifth ratio from each end counts.
	before = []float64{100, 101, 102, 103, 104}
	if got := changeInterval(before, after, false, 0.05); !near(got, 80.0/100-1, 120.0/104-1) {
		t.Errorf("five against five: got %v", got)
	}
}

func TestChanceOfRankSum(t *testing.T) {
	// The subsets of 1..10 with a sum of at most 3 are {}, {1}, {2}, {3} and {1, 2}.
	if got := chanceOfRankSum(10, 3); got != 5.0/1024 {
		t.Errorf("got %v, want 5/1024", got)
	}
}

func TestGrowthIsForEachEventAndPastChance(t *testing.T) {
	cell := func(events int64, grew, steady, blip float64) *figures.Cell {
		return &figures.Cell{Events: events, CPU: &figures.CPU{Functions: []figures.Function{
			{Name: "grew", Self: grew}, {Name: "steady", Self: steady}, {Name: "blip", Self: blip},
		}}}
	}
	got := growth(cell(1e6, 1, 1, 0.01), cell(2e6, 4, 2, 0.06))
	if want := (figures.Growth{Function: "grew", Old: 1000, New: 2000}); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, want only %+v", got, want)
	}
}

func TestEstimateOfFewSamplesIsTheirRange(t *testing.T) {
	if e := estimate(3, 1, 2); e.Median != 2 || e.Low != 1 || e.High != 3 || e.Confidence != 0.75 || e.Samples[0] != 3 {
		t.Errorf("got %+v", e)
	}
}
