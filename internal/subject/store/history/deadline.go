package history

import (
	"time"

	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// A deadline is what the history tells of when an entry expires.
type deadline struct {
	// A read that ends before liveUntil must find the entry, and one that starts
	// after goneAfter must not. In between, either answer is right.
	liveUntil, goneAfter time.Duration
	// shortest and longest bound the TTL by which a get renews the entry.
	shortest, longest time.Duration
	// touched is set if a touch was meant for the entry.
	touched bool
}

// or returns a deadline that allows whatever either allows.
func (d deadline) or(other deadline) deadline {
	return deadline{
		min(d.liveUntil, other.liveUntil), max(d.goneAfter, other.goneAfter),
		min(d.shortest, other.shortest), max(d.longest, other.longest), d.touched || other.touched,
	}
}

// given returns the deadline that a call gives with its own TTL.
func (h *checker) given(call *Call) deadline {
	ttl := call.TTL
	if ttl == 0 {
		ttl = forever
	}
	return h.starting(call, deadline{shortest: ttl, longest: ttl, touched: call.Op == scenario.Touch})
}

// starting returns the deadline that follows if a call starts the TTL of d anew.
func (h *checker) starting(call *Call, d deadline) deadline {
	d.liveUntil, d.goneAfter = forever, forever
	if d.shortest < forever/2 {
		d.liveUntil = call.Start.Time + d.shortest - h.traits.Earliness()
	}
	if d.longest < forever/2 {
		d.goneAfter = h.late(call.End.Time + d.longest)
	}
	return d
}

// late returns the time after which an entry with a true deadline must be gone.
func (h *checker) late(expiry time.Duration) time.Duration {
	gone := expiry + h.traits.Lateness()
	if h.traits.Resolution+h.traits.Linger == 0 {
		return gone
	}
	// A janitor, or whatever keeps a coarse clock, stands still with the process.
	for _, stall := range h.stalls {
		if stall.To > expiry && stall.From < gone {
			gone += stall.To - max(stall.From, expiry)
		}
	}
	return gone
}

// firstDeadline returns the deadline that a set gives its value. The sets that
// started before it must have theirs already.
func (h *checker) firstDeadline(w *write) deadline {
	first := h.given(w.Call)
	if !h.traits.OverwriteKeepsDeadline {
		return first
	}
	for old := range h.logs[w.Key].current(w.Call) {
		if old == w || old.Op != scenario.Set {
			continue
		}
		// Only a deadline that had not passed can have been kept.
		if kept := h.deadlineAt(old, w.Call); kept.goneAfter >= w.Start.Time {
			kept.liveUntil = max(kept.liveUntil, w.Start.Time-h.traits.Earliness()-h.traits.Lateness())
			first = first.or(kept)
		}
	}
	return first
}

// deadlineAt returns the deadline of w's value, as a read may find it.
func (h *checker) deadlineAt(w *write, read *Call) deadline {
	d := w.first
	latestEnd := w.End
	for _, renewal := range w.renewals {
		if read.End.Before(renewal.Start) {
			break
		}
		d.touched = d.touched || renewal.Op == scenario.Touch
		if renewal == read || renewal.Op == scenario.Touch && renewal.Start.Time > d.goneAfter {
			continue
		}
		renewed := h.starting(renewal, d)
		if renewal.Op == scenario.Touch {
			renewed = h.given(renewal)
			// Stores differ on whether a later get renews by the old TTL or by the new.
			renewed.shortest, renewed.longest = min(renewed.shortest, d.shortest), max(renewed.longest, d.longest)
		}
		// An entry that was there only by the grace of rounding may not have been renewed.
		sure := (renewal.Op == scenario.Get || renewal.Op == scenario.Touch) && w.doneBefore(renewal) &&
			renewal.End.Before(read.Start) && renewal.End.Time < d.liveUntil
		switch {
		case sure && renewed.shortest == renewed.longest:
			// With one TTL, the order of renewals does not matter.
			renewed.liveUntil = max(d.liveUntil, renewed.liveUntil)
			renewed.goneAfter = max(d.goneAfter, renewed.goneAfter)
			d = renewed
		case sure && latestEnd.Before(renewal.Start):
			d = renewed
		default:
			d = d.or(renewed)
		}
		if latestEnd.Before(renewal.End) {
			latestEnd = renewal.End
		}
	}
	return d
}

func (h *checker) live(w *write, read *Call) bool {
	return w.Op == scenario.Set && read.End.Time < h.deadlineAt(w, read).liveUntil
}

func (h *checker) expired(w *write, read *Call) bool {
	// A reopening starts the janitor's period anew.
	if h.traits.Linger > 0 && read.Start.Time <= h.late(h.opened.End.Time) {
		return false
	}
	return w.Op == scenario.Set && read.Start.Time > h.deadlineAt(w, read).goneAfter
}
