package history

import (
	"time"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/properties/promise"
)

// get judges a read of one key.
func (h *checker) get(read *Call) {
	if w := h.logs[read.Key].settled(read); w != nil {
		h.witnessGet(read, w)
	}
	if read.Found {
		h.checkEntry(read, read.Entry)
		h.checkAtomicity(read)
		return
	}
	w := h.mustBeFound(read.Key, read)
	if w == nil || h.traits.Evicts {
		return
	}
	wrong := wrongAnswer{promise: promise.Retention, detail: h.circumstance(w, read), read: read, key: w.Key, cause: w}
	if h.reopenedSince(w) {
		wrong.promise, wrong.detail = promise.Reopening, "lost"
	} else if h.paused && read.Op == scenario.Get {
		wrong.detail = "after-pause"
	}
	h.report(wrong, "did not find %s, which was set at %v with a TTL of %v", display.Quote(w.Key), w.Start.Time, w.TTL)
}

func (h *checker) witnessGet(read *Call, w *write) {
	due := h.deadlineAt(w, read)
	live := h.live(w, read) && !w.evicted
	expired := h.expired(w, read)
	followsSet := w.previous != nil && w.previous.Op == scenario.Set
	h.witnessIf(followsSet && w.Op == scenario.Delete, ReadAfterDelete)
	h.witnessIf(followsSet && w.Op == scenario.Set, ReadAfterOverwrite)
	h.witnessIf(expired, ReadExpired)
	h.witnessIf(expired && read.Start.Time-due.goneAfter <= time.Millisecond, ReadJustExpired)
	h.witnessIf(live, ReadLive)
	h.witnessIf(live && due.liveUntil-read.End.Time <= time.Millisecond, ReadLastMoment)
	h.witnessIf(live && followsSet && h.expired(w.previous, w.Call), ReadRevived)
	h.witnessIf(live && due.touched, ReadAfterTouch)
	h.witnessIf(live && w.Read != nil && w.Read.Op == scenario.GetOrLoad, ValueLoaded)
	h.witnessIf(live && h.paused, ReadAfterPause)
	h.witnessIf(h.reopenedSince(w), ReadAfterReopen)
}

// mustBeFound returns a write if a key has a live value all through a read, whichever
// of its writes the read sees.
func (h *checker) mustBeFound(key string, read *Call) *write {
	var done *write
	for w := range h.logs[key].current(read) {
		if w.Read == read {
			continue // it follows from the answer
		}
		if !h.live(w, read) || w.evicted {
			return nil
		}
		if done == nil && w.doneBefore(read) {
			done = w
		}
	}
	return done
}

// checkAtomicity looks for a write that an update has passed over, given a read that found a value.
func (h *checker) checkAtomicity(read *Call) {
	w := h.byValue[read.Value]
	if w == nil {
		return
	}
	wrong := wrongAnswer{promise: promise.LatestWrite, situation: "lost-update", read: read, key: w.Key}
	if read.Op == scenario.Update {
		h.witnessIf(read.Worker > 0, ValueUpdated)
		if w.update != nil {
			wrong.proof = w.update
			h.report(wrong, "replaced %s, which another update replaced too", read.show(read.Entry))
		}
		w.update = read
	}
	if w.Read == nil || w.Read.Op != scenario.Update || !w.Read.Found || h.byValue[w.Read.Value] == nil {
		return
	}
	// Nothing may have come between the value that the update read, and the one that it wrote.
	log := h.logs[w.Key]
	for _, between := range log[log.startedBy(h.byValue[w.Read.Value].End):] {
		if !between.Start.Before(read.Start) || w.End.Before(between.Start) {
			return
		}
		if between != w && between.doneBefore(read) {
			wrong.cause = between
			h.report(wrong, "gave %s, so the update that made it of %s passed over a %s", read.show(read.Entry),
				display.Quote(w.Read.Value), between.Op)
		}
	}
}

// eviction judges what the store says that it has dropped.
func (h *checker) eviction(call *Call) {
	h.witnesses[EntryEvicted.Name]++
	if w := h.byValue[call.Value]; w == nil || call.Key != "" && call.Key != w.Key {
		h.report(wrongAnswer{promise: promise.Isolation, read: call, key: call.Key},
			"%s, which was never written", call.show(call.Entry))
	}
}

// checkEntry judges an entry that a read gave.
func (h *checker) checkEntry(read *Call, e Entry) {
	h.witnessIf(len(h.keys) > 1, ValueTraced)
	w := h.byValue[e.Value]
	if read.Op == scenario.Keys {
		w = h.likeliestWrite(read, e.Key)
	}
	wrong := wrongAnswer{promise: promise.Isolation, read: read, key: e.Key, cause: w}
	switch {
	case w == nil || read.End.Before(w.Start):
		wrong.cause = nil
		h.report(wrong, "gave %s, which was never written", read.show(e))
	case w.Key != e.Key:
		h.report(wrong, "gave %s, a value that was written for %s", read.show(e), display.Quote(w.Key))
	case w.deleted < read.Start.Order:
		wrong.promise = promise.Deletion
		h.report(wrong, "gave %s, which had been deleted", read.show(e))
	case w.replaced < read.Start.Order:
		wrong.promise = promise.LatestWrite
		h.report(wrong, "gave %s, which had been overwritten", read.show(e))
	case h.expired(w, read):
		wrong.promise = promise.TTLVisibility
		if h.reopenedSince(w) {
			wrong.promise, wrong.detail = promise.Reopening, "expired"
		} else {
			wrong.detail = h.circumstance(w, read)
		}
		h.report(wrong, "gave %s, which had to be gone after %v", read.show(e), h.deadlineAt(w, read).goneAfter)
	}
}
