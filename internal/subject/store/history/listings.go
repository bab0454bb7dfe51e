package history

import (
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/properties/promise"
)

// likeliestWrite returns the set that best explains why a key was listed without its value.
func (h *checker) likeliestWrite(read *Call, key string) *write {
	log := h.logs[key]
	var best *write
	for w := range log.current(read) {
		if w.Op == scenario.Set {
			best = w
			if !h.expired(w, read) {
				break
			}
		}
	}
	for i := log.startedBy(read.End) - 1; best == nil && i >= 0; i-- {
		if log[i].Op == scenario.Set {
			best = log[i]
		}
	}
	return best
}

// listing judges a scan, or a list of keys or of values.
func (h *checker) listing(read *Call) {
	times := make(map[string]int, len(read.Entries))
	for _, e := range read.Entries {
		if w := h.byValue[e.Value]; read.Op == scenario.Values && w != nil {
			e.Key = w.Key
			if e.Value == "" {
				// Nothing tells the one empty value that was written from a made-up one.
				times[e.Key] = 1
				continue
			}
		}
		h.checkEntry(read, e)
		times[e.Key]++
	}
	for _, key := range h.keys {
		if w := h.logs[key].settled(read); w != nil {
			h.listedOnce(read, w, times[key])
		} else {
			h.listedWhileWritten(read, key, times[key])
		}
	}
}

// listedOnce judges how often a listing gave a key that was not written meanwhile.
func (h *checker) listedOnce(read *Call, w *write, times int) {
	wrong := wrongAnswer{promise: promise.Scans, situation: read.Situation(), read: read, key: w.Key, cause: w}
	if times > 1 && !h.traits.ScanRepeats {
		wrong.detail = "repeated"
		h.report(wrong, "gave %s %d times, though nothing wrote it meanwhile", display.Quote(w.Key), times)
	}
	if !h.live(w, read) {
		h.witnessIf(w.Op == scenario.Set && read.Overlap == BesideCleanup && !h.expired(w, read), ExpiredDuringScan)
		return
	}
	// Only a later hit proves that the scan is to blame, and not a loss or an eviction.
	for _, hit := range w.hits {
		if wrong.proof == nil && read.End.Before(hit.Start) {
			wrong.proof = hit
		}
	}
	if wrong.proof == nil || read.Stopped {
		return
	}
	h.witnesses[EntryListed.Name]++
	h.witnessIf(read.Overlap == BesideCalls, ListedBesideCalls)
	if times == 0 {
		wrong.detail = "missed"
		h.report(wrong, "missed %s, which was there before it and after it", display.Quote(w.Key))
	}
}

// listedWhileWritten judges a listing by a key that was written meanwhile. If it was
// only overwritten, it was there throughout, and must be listed with some value.
func (h *checker) listedWhileWritten(read *Call, key string, times int) {
	w := h.mustBeFound(key, read)
	// An eviction that the store does not tell of may have come just before the overwrite.
	if w == nil || read.Stopped || h.traits.Evicts {
		return
	}
	h.witnesses[ListedWhileWritten.Name]++
	if times == 0 {
		h.report(wrongAnswer{
			promise: promise.Scans, situation: read.Situation(), detail: "overwritten", read: read, key: key, cause: w,
		}, "missed %s, which was overwritten meanwhile but never absent", display.Quote(key))
	}
}
