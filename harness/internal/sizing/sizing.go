// Package sizing answers whether a job will fit: where its state is heading, whether it keeps
// the user's limits, and at which rate. It needs only finished results and their settings,
// so it serves every backend and every kind of job.
package sizing

import (
	"fmt"
	"math"
	"slices"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// Apply adds the outlook for its state to the result of a run, and holds it to its limits.
func Apply(result *reports.Result, c settings.Config) {
	if result.Run == nil {
		return
	}
	result.Sizing = size(result.Run, generatedKeys(c))
	result.Notes = append(result.Notes, cautions(result.Sizing, c.Limits)...)
	enforce(result, c.Limits, peakBytes(result.Run))
}

// generatedKeys returns nil if the keys are those of a trace.
func generatedKeys(c settings.Config) *population {
	if c.Trace != nil {
		return nil
	}
	return newPopulation(c.Load)
}

func size(run *reports.Run, keys *population) *figures.Sizing {
	histories := slices.DeleteFunc(slices.Clone(run.States), func(h figures.StateHistory) bool {
		return !slices.ContainsFunc(h.Sizes, func(s figures.StateSize) bool { return max(s.Items, s.Bytes) >= 0 })
	})
	if len(histories) == 0 {
		return nil
	}
	perMilli := eventsPerMilli(histories[0].Sizes)
	sizing := &figures.Sizing{EventRate: 1000 * perMilli}
	var total total
	for _, h := range histories {
		s := state{StateHistory: h, timers: timersOf(run.States, h.Operator), keys: keys, perMilli: perMilli}
		f := s.foresee()
		sizing.States = append(sizing.States, s.outlook(f))
		total.states, total.futures = append(total.states, s), append(total.futures, f)
	}
	sizing.Projection = total.project(sizing.States, run.State)
	if sizing.HotKeyShare = hottestShare(run, keys); sizing.HotKeyShare > 0 {
		sizing.HotKeyParallelism = whole(math.Ceil(1/sizing.HotKeyShare - 1e-6))
	}
	return sizing
}

// eventsPerMilli returns 0 if the job's clock has not moved.
func eventsPerMilli(sizes []figures.StateSize) float64 {
	// Times that are out of order hold the clock back at the start.
	first, last := sizes[len(sizes)/2], sizes[len(sizes)-1]
	if last.Millis <= first.Millis {
		return 0
	}
	return float64(last.Events-first.Events) / (float64(last.Millis) - float64(first.Millis))
}

func timersOf(states []figures.StateHistory, operator string) *figures.StateHistory {
	for i, h := range states {
		if h.Kind == figures.TimersKind && h.Operator == operator {
			return &states[i]
		}
	}
	return nil
}

// hottestShare prefers the distribution's own figure, which is exact, and holds while a hot spot moves.
func hottestShare(run *reports.Run, keys *population) float64 {
	switch {
	case keys != nil:
		return keys.hottest()
	case len(run.HotKeys) > 0:
		return run.HotKeys[0].Share
	}
	return 0
}

// cautions names what would otherwise hide behind a pass.
func cautions(sizing *figures.Sizing, limits settings.Limits) (notes []string) {
	if sizing == nil {
		return nil
	}
	for _, o := range sizing.States {
		if o.Trend == figures.Growing {
			notes = append(notes, fmt.Sprintf("%s has not levelled off, and no TTL, timer or number of keys "+
				"is seen to bound it", o.Title()))
		}
	}
	if p := sizing.Projection; p != nil && limits.MaxState > 0 && (!p.LevelsOff || p.Bytes > limits.MaxState) {
		notes = append(notes, "by the estimate, a longer run would break --max-state")
	}
	return notes
}
