package history

import (
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/properties/promise"
)

// held judges the number of keys that the store says it holds.
func (h *checker) held(read *Call) {
	if h.traits.ReclaimWithin == 0 || h.opened.End.Time >= read.Start.Time-h.traits.ReclaimWithin {
		return
	}
	if allowed := h.mayHold(read); read.Held > allowed {
		h.report(wrongAnswer{promise: promise.Reclaiming, read: read},
			"gave %d, but the keys that were live or deleted in the last %v come to %d", read.Held,
			h.traits.ReclaimWithin, allowed)
	}
}

// Overdue reports whether a count that follows some calls would be judged too high.
func Overdue(traits scenario.Traits, calls []*Call, count *Call) bool {
	h := newChecker(traits, calls, nil)
	for _, call := range calls {
		if call.Op == scenario.Open {
			h.opened = call
		}
	}
	h.held(count)
	return len(h.findings) > 0
}

// mayHold returns the number of keys that may still take up room.
func (h *checker) mayHold(read *Call) (allowed int) {
	cutoff := read.Start.Time - h.traits.ReclaimWithin
	for _, key := range h.keys {
		mayBeHeld := false
		expired := false
		for w := range h.logs[key].current(read) {
			if w.Op == scenario.Delete {
				mayBeHeld = mayBeHeld || w.End.Time >= cutoff
			} else {
				mayBeHeld = mayBeHeld || h.deadlineAt(w, read).goneAfter >= cutoff
				expired = true
			}
		}
		h.witnessIf(expired && !mayBeHeld, OverdueCounted)
		if mayBeHeld {
			allowed++
		}
	}
	return allowed
}
