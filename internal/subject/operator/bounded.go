package operator

import (
	"fmt"
	"slices"

	checker "github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

const (
	day = 24 * 60 * 60 * 1000
	// maxHorizon is the longest TTL or timer that is waited for. A longer one bounds nothing.
	maxHorizon = 400 * day

	// The lengths of the plays, in records.
	usualPlay, longestPlay, skippingPlay = 1 << 15, 1 << 17, 1 << 13
	manySkips                            = 256
)

// stateBounded plays the input for longer and longer, past every TTL and timer,
// and reports each state that does not level off.
//
// It first plays the input as it is. Then it plays it with skips, over spans that
// grow eightfold, which reach long TTLs and windows. Growth is only a suspicion,
// until nothing in [check.isBounded] explains it.
func (x *check[E]) stateBounded() []*verdict.Violation {
	x.idle = x.idleState()
	if x.input.Generate == nil {
		return nil
	}
	b := &boundsCheck[E]{check: x, settled: make([]bool, len(x.states)), outlasted: make([]bool, len(x.states))}
	h := x.play(play{records: x.scaled(longestPlay), work: playWork, enough: x.allLevelOff})
	x.crash = checker.Violation(h.err)
	if x.crash != nil {
		text := fmt.Sprintf("the generator's own events, more than %d of them", h.records())
		x.crash.Timeline = []reports.Moment{{Kind: reports.Other, Text: text}}
		return nil
	}
	b.timerDelay = h.timerDelay()
	b.findTimerChains()
	if h.records() < leastRecords {
		x.unchecked[promise.StateBounded] = fmt.Sprintf(
			"the generator or the operator failed, or was too slow, before %d records had been played", leastRecords)
		return b.violations
	}
	b.first = h
	b.examine(h, nil)
	for span := max(h.last().elapsed, 1000); b.goesOn(span); {
		span *= 8
		p := play{records: x.scaled(skippingPlay), span: span, skips: x.scaled(manySkips), work: playWork / 4}
		h = x.play(p)
		b.examine(h, &p)
		if h.exhausted && h.records() < leastRecords {
			break // timers that renew themselves make every longer span costlier still
		}
	}
	b.admitUnjudged()
	return b.violations
}

// admitUnjudged keeps the promise from passing if a state grew, and no play went past its horizon.
func (b *boundsCheck[E]) admitUnjudged() {
	for state := range b.states {
		if len(b.violations) == 0 && !b.outlasted[state] && b.first.grows(state) {
			b.unchecked[promise.StateBounded] = fmt.Sprintf(
				"%s was still growing, and the input could not be played past %s",
				b.describeState(state), display.Millis(b.horizon(state)))
		}
	}
}

// allLevelOff ends the first play at its usual length, unless something still grows.
func (x *check[E]) allLevelOff(h *history) bool {
	for state := range x.states {
		if !h.levelsOff(state) {
			return false
		}
	}
	return h.records() >= x.scaled(usualPlay)
}

type boundsCheck[E any] struct {
	*check[E]
	first      *history // of the play without skips
	timerDelay int64
	// settled marks the states that have been blamed, or whose growth has been explained.
	settled []bool
	// outlasted marks those whose horizon a play has gone past.
	outlasted  []bool
	violations []*verdict.Violation
}

// horizon is the longest that a state's items may rightly stay, as far as is declared.
func (b *boundsCheck[E]) horizon(state int) int64 {
	if ttl := b.states[state].TTL; ttl <= maxHorizon {
		return max(ttl, b.timerDelay)
	}
	return b.timerDelay
}

// goesOn reports whether a longer span than one that has been played could show more.
func (b *boundsCheck[E]) goesOn(span int64) bool {
	const leastSpan = 32 * day // for windows that have no timer
	for state, settled := range b.settled {
		if !settled && span < max(leastSpan, 16*b.horizon(state)) {
			return b.ctx.Err() == nil
		}
	}
	return false
}

// examine judges the states by the history of a play, which is nil if it had no skips.
func (b *boundsCheck[E]) examine(h *history, skipping *play) {
	b.timerDelay = max(b.timerDelay, h.timerDelay())
	for state := range b.states {
		if b.settled[state] || !h.outlasts(b.horizon(state)) {
			continue
		}
		b.outlasted[state] = true
		if !h.grows(state) {
			continue
		}
		if skipping != nil && (b.levelledOffBefore(h, state) || b.growsBySkips(h, *skipping, state)) {
			continue
		}
		b.settled[state] = true
		if !b.isBounded(h, state) {
			b.violations = append(b.violations, b.unbounded(h, state))
		}
	}
}

// levelledOffBefore reports whether a state is only on its way to where the first
// play, which has more records, saw it slow down.
func (b *boundsCheck[E]) levelledOffBefore(h *history, state int) bool {
	return !b.first.grows(state) && h.last().sizes[state].bytes <= 2*b.first.last().sizes[state].bytes
}

// growsBySkips reports whether it is the skips that leave state behind, by cutting
// a start off from its end. A quarter of the skips then leave a quarter as much.
func (b *boundsCheck[E]) growsBySkips(h *history, p play, state int) bool {
	p.records, p.span = h.records(), h.last().elapsed
	p.skips = max(manySkips*h.records()/skippingPlay/4, 1)
	fewer := b.play(p)
	return !fewer.grows(state) || 2*fewer.last().sizes[state].bytes < h.last().sizes[state].bytes
}

// isBounded looks for a bound that the operator keeps by itself, and that the play
// did not reach.
func (b *boundsCheck[E]) isBounded(h *history, state int) bool {
	if b.states[state].isTimers() {
		return false
	}
	first, last := h.since(0.25)[0].sizes[state], h.last().sizes[state]
	later, ownTimes := b.playWithLongSkips(min(h.records(), usualPlay))
	removals := later.removals[state]
	// A TTL empties a key that is idle, but one that each write renews bounds no busy key.
	if later.levelsOff(state) && (b.states[state].TTL == 0 || removals.InTimers > 0) {
		return true // by age, or by the end of a session
	}
	prunes := removals.InRecords > 0 || last.items < 2*first.items
	if !ownTimes && prunes {
		return true // perhaps by the events' times, which cannot be made to pass
	}
	if h.gainsKeys(state) {
		return false
	}
	// By number, if that is reached when one key has all the records.
	alone := b.play(play{records: usualPlay, only: append([]byte{}, last.someKey...), work: playWork})
	return alone.levelsOff(state) && alone.last().sizes[state].bytes*last.keys >= last.bytes/2
}

// playWithLongSkips plays the longest span that the operator's timers leave time for.
// It reports whether the events' own times, if they have any, went along.
func (b *boundsCheck[E]) playWithLongSkips(records int) (h *history, ownTimes bool) {
	for _, span := range []int64{6 * 365 * day, 64 * day, 2 * day} {
		h = b.play(play{records: records, span: span, skips: manySkips, skipIndex: true, work: playWork / 4})
		if h.records() >= leastRecords {
			break
		}
	}
	if h.removals == nil {
		h.removals = make([]Removals, len(b.states))
	}
	_, timed := b.target.Time(b.input.sample()[0])
	return h, h.ownTimes || !timed
}

func (b *boundsCheck[E]) unbounded(h *history, i int) *verdict.Violation {
	state := b.states[i]
	from, to := h.since(0.25)[0], h.last()
	before, after := from.sizes[i], to.sizes[i]
	per, unit := float64(to.records-from.records), "records"
	if h.gainsKeys(i) {
		per, unit = float64(after.keys-before.keys), "keys"
	}
	growth := display.Size(int64(1000 * float64(after.bytes-before.bytes) / per))
	if after.items > before.items {
		growth = fmt.Sprintf("%s items (%s)", display.Count(1000*float64(after.items-before.items)/per), growth)
	}
	v := &verdict.Violation{
		Promise: promise.StateBounded, Situation: state.situation(), State: state.quoted(),
		Problem:  fmt.Sprintf("%s grows without end, by %s for each thousand %s", b.describeState(i), growth, unit),
		Expected: "a size that levels off", Actual: fmt.Sprintf("%v, after %s", after, display.Millis(to.elapsed)),
		Detail: growthAdvice(state, h.gainsKeys(i)),
	}
	for _, c := range slices.Concat(h.since(0.125)[:1], h.since(0.25)[:1], h.since(0.5)[:1], []census{to}) {
		text := fmt.Sprintf("after %s: %v", display.Plural(int64(c.records), "record"), c.sizes[i])
		v.Timeline = append(v.Timeline, reports.Moment{At: c.elapsed, Kind: reports.Other, Text: text})
	}
	return v
}

func growthAdvice(state State, byKeys bool) string {
	hasTTL := state.TTL > 0 && state.TTL <= maxHorizon
	switch {
	case state.isTimers():
		return "Timers pile up. Set one only if the key has none, or delete the old one first, " +
			"and let a timer that renews itself stop when its key is idle."
	case hasTTL && byKeys:
		return "Its TTL never runs out, because a timer keeps renewing it. Let that timer stop when its key is idle."
	case hasTTL:
		return "Its TTL never runs out while the key is busy, because each write or read renews all of it. " +
			"Keep the parts in a list or a map whose TTL is on write, where each expires by itself."
	case byKeys:
		return "Each new key leaves something behind. Give the state a TTL, or clear it when the key is done, " +
			"and from a timer in case its last record never comes."
	}
	return "The operator adds to it and never takes enough away. Remove what is no longer needed, " +
		"as when a window closes, or keep it in a list or a map with a TTL."
}
