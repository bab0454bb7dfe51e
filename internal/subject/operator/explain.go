package operator

import (
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// explain adds what a reader needs to follow a violation: the records, and the operator's states.
func (s *Subject[E]) explain(v *verdict.Violation, records []Record[E]) {
	if v.Timeline == nil {
		v.Timeline = s.timeline(records, v.Key)
	}
	var states []string
	for _, state := range s.states {
		declared := display.Declared(state.Kind, state.TTL)
		switch {
		case state.isTimers():
		case v.State == state.quoted():
			v.Declared = declared
		default:
			states = append(states, fmt.Sprintf("the state %s (%s)", state.quoted(), declared))
		}
	}
	v.Setup = slices.Concat(states, v.Setup)
}

// timeline tells the records. Key is the failing one as it is shown, or empty.
func (s *Subject[E]) timeline(records []Record[E], key string) []reports.Moment {
	moments := make([]reports.Moment, len(records))
	for i, r := range records {
		text := fmt.Sprintf("%d: %s", i, display.Shorten(s.target.Show(r.Event), maxShown))
		moments[i] = reports.Moment{At: r.At, Kind: reports.Record, Item: s.keyOf(r).Shown, Text: text}
	}
	return Abridge(moments, key)
}

// Abridge shortens a timeline whose items are keys, and keeps the lines of one key above all.
func Abridge(moments []reports.Moment, key string) []reports.Moment {
	const most = 40
	return verdict.Abridge(moments, most, func(i int) verdict.Relevance {
		switch {
		case i == len(moments)-1:
			return verdict.Final
		case moments[i].Item == key:
			return verdict.SameKey
		}
		return verdict.Unrelated
	})
}

// describe says what was done between the records of the run that went wrong.
func (v variation) describe() (setup []string) {
	if v.sweepBefore {
		setup = append(setup, "a sweep of expired state before each record, and around each deadline")
	}
	if v.restoreEvery == 0 {
		return setup
	}
	restore := "a checkpoint and a restore after each record"
	if v.restoreEvery > 1 {
		restore = fmt.Sprintf("a checkpoint and a restore after records 0, %d, %d and so on",
			v.restoreEvery, 2*v.restoreEvery)
	}
	if len(v.pauses) > 0 {
		restore += ", and around timers and deadlines"
	}
	if v.rescale {
		restore += "; the parallelism goes to 2, 3 and 1 in turn"
	}
	return append(setup, restore)
}
