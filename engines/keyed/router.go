package keyed

import (
	"context"
	"math"
	"slices"

	"github.com/keystress/keystress/internal/keygroup"
)

// An envelope is a record with what the source stamped on it.
type envelope[In, K any] struct {
	record        In
	key           K
	position, now int64
}

// A batch is records for one subtask, and the clock to move to after them. An
// empty one is a tick.
type batch[In, K any] struct {
	records []envelope[In, K]
	now     int64
	end     int64    // the position after the read that the records came from
	barrier *barrier // if a checkpoint comes next
}

// reset empties a batch. One that a burst on a hot key has made far larger than
// it now needs to be gives up its memory. Records that refer to other memory must
// be released, or an idle subtask's batch would keep it for ever.
func (b *batch[In, K]) reset(release bool) {
	if release {
		clear(b.records)
	}
	if cap(b.records) > 4*len(b.records)+1024 {
		b.records = nil
	}
	b.records = b.records[:0]
}

// A router numbers records, stamps them with the clock and finds their subtasks.
type router[In, K any] struct {
	keyBy    Selector[In, K]
	time     func(In) int64
	owners   []uint16 // by key group
	position int64
	now      int64
}

func newRouter[In, K, Out any](job *Job[In, K, Out]) *router[In, K] {
	r := &router[In, K]{keyBy: job.KeyBy, time: job.Time, owners: make([]uint16, job.KeyGroups), now: math.MinInt64}
	for group := range r.owners {
		r.owners[group] = uint16(keygroup.Owner(group, job.KeyGroups, job.Parallelism))
	}
	return r
}

func (r *router[In, K]) advance(to int64) { r.now = max(r.now, to) }

func (r *router[In, K]) owner(key K) uint16 {
	return r.owners[keygroup.Of(r.keyBy.HashCode(key), len(r.owners))]
}

// route appends each record to the batch of its subtask.
func (r *router[In, K]) route(records []In, batches []*batch[In, K]) {
	for _, record := range records {
		if r.time != nil {
			r.advance(r.time(record))
		}
		key := r.keyBy.Key(record)
		b := batches[r.owner(key)]
		// Filled in place: building it on the stack first takes twice as long.
		b.records = slices.Grow(b.records, 1)[:len(b.records)+1]
		e := &b.records[len(b.records)-1]
		e.record = record
		e.key = key
		e.position = r.position
		e.now = r.now
		r.position++
	}
	for _, b := range batches {
		b.now = r.now
		b.end = r.position
	}
}

// queueDepth is how many batches may be on their way to one subtask.
const queueDepth = 4

// A queue carries batches to a subtask and, emptied, back. It is bounded since
// the batches are counted, so only taking an empty one can block.
type queue[In, K any] struct{ full, empty chan *batch[In, K] }

func newQueue[In, K any]() queue[In, K] {
	q := queue[In, K]{make(chan *batch[In, K], queueDepth), make(chan *batch[In, K], queueDepth)}
	for range queueDepth {
		q.empty <- new(batch[In, K])
	}
	return q
}

func (q queue[In, K]) take(ctx context.Context) (*batch[In, K], error) {
	select {
	case b := <-q.empty:
		return b, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
