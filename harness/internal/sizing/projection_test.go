package sizing_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

var scoreSeed = flag.Uint64("score", 0, "score projections on the random loads of this seed, which takes minutes")

// A subject makes a workload whose TTL or timers have a horizon.
type subject func(horizon time.Duration) workload.Workload

func stock(w workload.Workload) subject {
	return func(horizon time.Duration) workload.Workload {
		w.TTL, w.Gap = horizon, min(w.Gap, 1)*horizon/2
		return w
	}
}

var subjects = map[string]subject{
	"count":          stock(workload.Count),
	"pairs":          stock(workload.Pairs),
	"tally":          stock(workload.Tally),
	"visits":         stock(workload.Visits),
	"count-forever":  func(time.Duration) workload.Workload { return workload.Count },
	"tally-forever":  func(time.Duration) workload.Workload { return workload.Tally },
	"windows":        func(d time.Duration) workload.Workload { return jobOf(windows(false), d) },
	"leaking-window": func(d time.Duration) workload.Workload { return jobOf(windows(true), d) },
	"sessions":       func(d time.Duration) workload.Workload { return jobOf(sessions, d) },
	"batches":        func(d time.Duration) workload.Workload { return jobOf(batches, d) },
	"buffer":         func(d time.Duration) workload.Workload { return jobOf(buffer, d) },
	"throttle":       func(d time.Duration) workload.Workload { return jobOf(throttle, d) },
	"journal":        func(d time.Duration) workload.Workload { return jobOf(journal, d) },
}

func configOf(w workload.Workload, load loadgen.Spec) harness.Config {
	return harness.Config{
		Workload: w, Backend: harness.Backend{Name: "memory", Open: memory.Open}, Parallelism: 2,
		Load: load, NoVerify: true,
	}
}

func run(t *testing.T, config harness.Config) *reports.Result {
	t.Helper()
	result, err := harness.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// projectionError returns by what share the items projected from a twentieth of a run miss those
// at its end or, for windows that all keys share, the most in its second half.
func projectionError(t *testing.T, config harness.Config) (miss float64, short, full *reports.Result) {
	full = run(t, config)
	config.Load.Events /= 20
	short = run(t, config)
	var projected, actual int64
	aligned := full.States[len(full.States)-1].Aligned
	for i, h := range full.States {
		most := h.Sizes[len(h.Sizes)-1].Items
		for _, s := range h.Sizes {
			if aligned && 2*s.Events > full.Events {
				most = max(most, s.Items)
			}
		}
		actual += most
		projected += short.Sizing.States[i].Later[3].Items
	}
	return float64(projected)/float64(actual) - 1, short, full
}

func TestProjectionFromATwentieth(t *testing.T) {
	for _, name := range []string{"count", "visits", "tally-forever", "windows", "throttle"} {
		for _, dist := range []loadgen.Dist{loadgen.Uniform, loadgen.Zipf, loadgen.Churn} {
			load := loadgen.Spec{Dist: dist, Keys: 10_000, Skew: 1.1, Seed: 5, Events: 60_000}
			if miss, _, _ := projectionError(t, configOf(subjects[name](15*time.Second), load)); math.Abs(miss) > 0.15 {
				t.Errorf("%s on %s keys: the projection is out by %+.0f%%", name, dist, 100*miss)
			}
		}
	}
}

// TestScore gives the figures of docs/sizing.md.
func TestScore(t *testing.T) {
	if *scoreSeed == 0 {
		t.Skip("it needs -score")
	}
	const events = 1_000_000
	random := rand.New(rand.NewPCG(*scoreSeed, 0))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		for _, dist := range []loadgen.Dist{loadgen.Uniform, loadgen.Zipf, loadgen.Churn} {
			load := loadgen.Spec{
				Dist: dist, Keys: int64(between(3e3, 1e7)), Skew: between(0.6, 1.3),
				Seed: random.Uint64(), Events: events,
			}
			horizon := time.Duration(between(events/100, events/2)) * time.Millisecond
			miss, short, full := projectionError(t, configOf(subjects[name](horizon), load))
			row := fmt.Sprintf("%-14s %-7s keys %8d, skew %.2f, horizon %3.0f s: items %+6.1f%%",
				name, dist, load.Keys, load.Skew, horizon.Seconds(), 100*miss)
			if p := short.Sizing.Projection; p.LevelsOff && p.AfterMillis < events {
				row += fmt.Sprintf(", bytes %+6.1f%%, memory %+4.0f%%",
					100*float64(p.Bytes)/float64(full.Sizing.Projection.Bytes)-100,
					100*float64(p.MemoryBytes)/float64(full.State.MemoryBytes)-100)
			}
			t.Logf("%s; the full run levels off: %t", row, full.Sizing.Projection.LevelsOff)
		}
	}
}
