package history

import (
	"iter"
	"math"
	"sort"
	"time"

	"github.com/keystress/keystress/internal/subject/store/scenario"
)

const (
	forever = time.Duration(math.MaxInt64)
	never   = int64(math.MaxInt64)
)

// A write is a set or a delete, with what the rest of the history says of it.
type write struct {
	*Call
	previous *write
	// replaced and deleted are the Order by which a later write, or a later
	// delete, had surely taken effect.
	replaced, deleted int64
	// allReplaced is the Order by which this and every earlier write was replaced.
	allReplaced int64
	// hits are the reads of the key that found the value, in order of their start.
	hits []*Call
	// renewals are the calls that may have moved the deadline, in order of their start.
	renewals []*Call
	// first is the deadline before any renewal.
	first deadline
	// evicted is set if the store said, at any time, that it had dropped the value.
	evicted bool
	// update is the first update that took the value as the one to replace.
	update *Call
}

// doneBefore reports whether the write had surely taken effect when a call began.
func (w *write) doneBefore(call *Call) bool { return !w.Maybe && w.End.Before(call.Start) }

// A keyLog is the writes to one key, in order of their start.
type keyLog []*write

// link works out when each write was replaced.
func (log keyLog) link() {
	// The earliest end of a write, and of a delete, from each position on.
	written := make([]int64, len(log)+1)
	deleted := make([]int64, len(log)+1)
	written[len(log)] = never
	deleted[len(log)] = never
	for i := len(log) - 1; i >= 0; i-- {
		written[i] = written[i+1]
		if !log[i].Maybe {
			written[i] = min(written[i], log[i].End.Order)
		}
		deleted[i] = deleted[i+1]
		if log[i].Op == scenario.Delete {
			deleted[i] = min(deleted[i], log[i].End.Order)
		}
	}
	for i, w := range log {
		later := log.startedBy(w.End)
		w.replaced = written[later]
		w.deleted = deleted[later]
		w.allReplaced = written[later]
		if i > 0 {
			w.previous = log[i-1]
			w.allReplaced = max(w.replaced, w.previous.allReplaced)
		}
	}
}

// startedBy returns how many writes may have started by a moment.
func (log keyLog) startedBy(m Moment) int {
	return sort.Search(len(log), func(i int) bool { return m.Before(log[i].Start) })
}

// current yields the writes that a read may see, the latest first.
func (log keyLog) current(read *Call) iter.Seq[*write] {
	return func(yield func(*write) bool) {
		for i := log.startedBy(read.End) - 1; i >= 0 && log[i].allReplaced >= read.Start.Order; i-- {
			if log[i].replaced >= read.Start.Order && !yield(log[i]) {
				return
			}
		}
	}
}

// settled returns the latest write before a read, or nil if there is none or if
// one overlaps the read.
func (log keyLog) settled(read *Call) *write {
	var latest *write
	for w := range log.current(read) {
		if !w.doneBefore(read) {
			return nil
		}
		if latest == nil {
			latest = w
		}
	}
	return latest
}
