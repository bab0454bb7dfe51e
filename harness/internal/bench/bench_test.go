package bench_test

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"strings"
	"testing"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/bench"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/compare"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/reports"
)

type external struct{ settings.External }

var (
	memory = harness.Backend{Name: "memory"}
	peer   = harness.Backend{Name: "peer", External: external{}}
)

// A fakeRunner stands in for processes. It logs the runs, with capitals for checked ones.
type fakeRunner struct {
	log    []string
	adjust func(*reports.Result)
}

func (l *fakeRunner) runner(build string) bench.Runner {
	return func(_ context.Context, flags settings.Flags) (*reports.Result, error) {
		r := &reports.Result{
			Verdict: reports.Unchecked, Settings: flags.Settings(),
			Witnesses: map[string]int64{hazard.Read.String(): 1},
			Run:       &reports.Run{Events: 10, EventsPerSecond: 100, Digest: "right", CheckedKeyShare: 1},
		}
		delete(r.Settings, "case-dir")
		entry := build + r.Settings["backend"]
		if r.Settings["no-verify"] == "" {
			r.Verdict = reports.Pass
			entry = strings.ToUpper(entry)
		}
		l.log = append(l.log, entry)
		if l.adjust != nil {
			l.adjust(r)
		}
		return r, nil
	}
}

func (l *fakeRunner) plan(repeats int) bench.Plan {
	return bench.Plan{
		Workloads: []workload.Workload{workload.Count}, Backends: []harness.Backend{memory},
		Skews: []float64{1}, Parallelism: []int{2},
		Repeats: repeats, Run: l.runner(""), Reference: memory, Thresholds: compare.Thresholds{Throughput: 0.1},
	}
}

func measure(t *testing.T, p bench.Plan) *reports.Result {
	t.Helper()
	result := &reports.Result{Witnesses: map[string]int64{}}
	if err := p.Measure(t.Context(), result); err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOrderOfRuns(t *testing.T) {
	for want, change := range map[string]func(*fakeRunner, *bench.Plan){
		"MEMORY memory peer peer memory": func(_ *fakeRunner, p *bench.Plan) {
			p.Peers = map[string]harness.Backend{"memory": peer}
		},
		"MEMORY peer peer": func(_ *fakeRunner, p *bench.Plan) {
			p.Backends = []harness.Backend{peer}
		},
		"MEMORY memory MEMORY MEMORY memory": func(_ *fakeRunner, p *bench.Plan) { p.Checked = true },
		"memory memory memory":               func(_ *fakeRunner, p *bench.Plan) { p.NoVerify = true },
		"MEMORY -memory memory -memory -memory memory": func(l *fakeRunner, p *bench.Plan) {
			p.Baseline = l.runner("-")
			p.MaxRepeats = p.Repeats
		},
	} {
		l := new(fakeRunner)
		p := l.plan(2)
		change(l, &p)
		measure(t, p)
		if strings.Join(l.log, " ") != want {
			t.Errorf("got %v, want %s", l.log, want)
		}
	}
}

func TestWrongAnswersFail(t *testing.T) {
	for want, adjust := range map[string]func(*reports.Result){
		"other outputs than the checked run": func(r *reports.Result) {
			if r.Verdict == reports.Unchecked {
				r.Digest = "wrong"
			}
		},
		"count on memory: lost": func(r *reports.Result) { r.Verdict, r.Reason = reports.Fail, "lost" },
	} {
		if r := measure(t, (&fakeRunner{adjust: adjust}).plan(2)); r.Verdict != reports.Fail ||
			!strings.Contains(r.Reason, want) {
			t.Errorf("got %q, want a failure with %q", r.Headline(), want)
		}
	}
}

func TestWhatARunFindsInItsTraceIsKept(t *testing.T) {
	// The only promise passes if the run just lacks a witness.
	for _, want := range []reports.Verdict{reports.Pass, reports.Inconclusive} {
		p := (&fakeRunner{adjust: func(r *reports.Result) {
			r.Verdict = reports.Inconclusive
			r.Promises = []reports.Promise{{Verdict: want}}
			r.SkippedRows = 3
			r.Notes = []string{"three rows are bad"}
		}}).plan(2)
		p.Base.Trace = new(settings.Trace)
		if r := measure(t, p); r.Verdict != want || r.SkippedRows != 3 || r.Notes[0] != "three rows are bad" {
			t.Errorf("got %q, %d skipped rows and the notes %q; want %s", r.Headline(), r.SkippedRows, r.Notes, want)
		}
	}
}

func TestVersusHasRatiosAndLeavesOutMixed(t *testing.T) {
	l := &fakeRunner{adjust: func(r *reports.Result) {
		if r.Settings["backend"] == "memory" {
			r.EventsPerSecond = map[string]float64{"count": 800, "pairs": 200, "mixed": 1}[r.Settings["workload"]]
		}
	}}
	p := l.plan(1)
	p.Workloads, p.Peers = []workload.Workload{
		workload.Count, workload.Pairs, workload.Mixed,
	}, map[string]harness.Backend{"memory": peer}
	comparisons := measure(t, p).Bench.Versus
	if len(comparisons) != 1 || len(comparisons[0].Pairs) != 2 || math.Abs(comparisons[0].GeometricMean-4) > 1e-9 ||
		comparisons[0].Worst != 2 {
		t.Errorf("got %+v, want ratios of 8 and 2", comparisons)
	}
}

func TestFaultIsPlantedInTheNewBuildOnly(t *testing.T) {
	l := &fakeRunner{adjust: func(r *reports.Result) {
		if r.Settings["fault"] != "" {
			r.EventsPerSecond *= 0.8
		}
	}}
	p := l.plan(compare.MinSamples)
	p.Baseline = l.runner("-")
	p.Base.Fault = &fault.Fault{Name: "slowdown"}
	if r := measure(t, p); r.Verdict != reports.Fail || !strings.Contains(r.Reason, "-20.0%") {
		t.Errorf("got %q, want a regression", r.Headline())
	}
}

func TestRunThatCannotStartIsAnError(t *testing.T) {
	p := new(fakeRunner).plan(1)
	result := new(reports.Result)
	p.Run = bench.Process("testdata/no-such-program")
	if err := p.Measure(t.Context(), result); !errors.Is(err, fs.ErrNotExist) || result.Verdict != reports.Error {
		t.Errorf("got %v and %s", err, result.Verdict)
	}
}
