package operator

import (
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// findTimerChains looks for an operator in which each record starts a timer that
// renews itself. A generator's regular times hide that from a play: the timers come
// to fall on the same instants, where they are one, and so seem to level off.
func (b *boundsCheck[E]) findTimerChains() {
	timers := slices.IndexFunc(b.states, State.isTimers)
	if timers < 0 {
		return
	}
	v := b.chainsOutliveInput(timers)
	if v == nil {
		// Chains that end when their key is idle still pile up while it is busy.
		h := b.play(play{records: b.scaled(skippingPlay), jitter: true, work: playWork / 2})
		if h.outlasts(max(b.timerDelay, h.timerDelay())) && h.grows(timers) {
			v = b.unbounded(h, timers)
		}
	}
	if v != nil {
		b.settled[timers] = true
		b.violations = append(b.violations, v)
	}
}

// chainsOutliveInput compares the timers that are left for good by one record of a
// key, and by several.
func (b *boundsCheck[E]) chainsOutliveInput(timers int) *verdict.Violation {
	const several, generations = 4, 256
	records := b.stamp(b.input.sample())
	if len(records) == 0 || b.timerDelay == 0 {
		return nil
	}
	key := b.keyOf(records[0])
	records = slices.DeleteFunc(records, func(r Record[E]) bool { return b.keyOf(r).Exact != key.Exact })
	if len(records) < several {
		return nil
	}
	// leftBy counts the timers beyond one for each item of state, which could each have a purpose.
	leftBy := func(records []Record[E]) (all, spare int64) {
		_, idle, err := b.leaveIdle(records, func(d *driver[E]) error {
			return d.advance(addTime(d.clock, generations*b.timerDelay))
		})
		if err != nil {
			return 0, 0
		}
		all = idle[timers].items
		spare = 2 * all
		for _, s := range idle {
			spare -= s.items
		}
		return all, spare
	}
	_, spareOfOne := leftBy(records[:1])
	for n := several; n <= min(len(records), 4*several); n *= 2 {
		all, spare := leftBy(records[:n])
		if all < 3 || spare < max(spareOfOne+2, 1) {
			continue
		}
		state := b.states[timers]
		return &verdict.Violation{
			Promise: promise.StateBounded, Situation: state.situation(), State: state.quoted(), Key: key.Shown,
			Problem: fmt.Sprintf("timers pile up, by %d for each thousand records: each starts one that never ends",
				1000*all/int64(n)),
			Expected: "as many timers as after one record",
			Actual:   display.Plural(all, "timer") + ", long after the last record",
			Detail:   growthAdvice(state, false), Timeline: b.timeline(records[:n], key.Shown),
		}
	}
	return nil
}
