package keyed

import (
	"context"

	"github.com/keystress/keystress/engines/checkpoint"
)

// A Driver runs a job a record at a time, for tests. Each call returns when its
// work is done, on the caller's goroutine, though cleaners still run on their
// own. After a failure every call returns that failure.
type Driver[In, K, Out any] struct {
	x       *execution[In, K, Out]
	batches []*batch[In]
}

// NewDriver opens a job, whose Source and Checkpoints it ignores. Without a Time, the clock
// starts at 0 and moves only by Advance.
func NewDriver[In, K, Out any](ctx context.Context, job Job[In, K, Out]) (*Driver[In, K, Out], error) {
	job.Checkpoints = Checkpoints{}
	x, err := open(ctx, job)
	if err != nil {
		return nil, err
	}
	d := &Driver[In, K, Out]{x: x}
	if job.Time == nil {
		d.x.router.advance(0)
	}
	for range x.workers {
		d.batches = append(d.batches, new(batch[In]))
	}
	return d, nil
}

// Feed handles records, and moves every subtask's clock past them.
func (d *Driver[In, K, Out]) Feed(records ...In) error {
	err := guard(func() error {
		d.x.router.route(records, d.batches)
		return nil
	})
	for i, b := range d.batches {
		if err == nil {
			err = d.x.workers[i].handle(b, &d.x.helpers)
		}
		b.records = b.records[:0]
	}
	return d.x.check(err)
}

// Advance moves the clock to a time in milliseconds, unless it is past it.
func (d *Driver[In, K, Out]) Advance(to int64) error {
	d.x.router.advance(to)
	return d.Feed()
}

// Sweep removes everything that has expired, and waits for that.
func (d *Driver[In, K, Out]) Sweep() error { return d.Do((*Subtask).Sweep) }

// Checkpoint returns a checkpoint, for the Restore of another job.
func (d *Driver[In, K, Out]) Checkpoint() ([]byte, error) {
	x, store := d.x, new(checkpoint.Memory)
	header, err := x.describe()
	if x.check(err) != nil {
		return nil, x.check(nil)
	}
	x.checkpoints.Store, x.checkpoints.header = store, header
	b := x.checkpoints.start(x.ctx, x.router.position, x.router.now)
	for _, w := range x.workers {
		_ = x.check(w.handle(&batch[In]{now: x.router.now, barrier: b}, &x.helpers))
	}
	x.checkpoints.settle()
	return store.Latest(), x.check(nil)
}

// Do calls work for each subtask in turn, between records, as if it were one of
// the operator's methods.
func (d *Driver[In, K, Out]) Do(work func(*Subtask) error) error {
	for _, w := range d.x.workers {
		if err := w.during("between records", func() error { return work(w.sub) }); err != nil {
			return d.x.check(err)
		}
	}
	return nil
}

// Close ends the input and closes the job. It returns the job's first failure.
func (d *Driver[In, K, Out]) Close() error {
	if d.x.each((*worker[In, K, Out]).flush) == nil {
		_ = d.x.each((*worker[In, K, Out]).finish) // close returns the error
	}
	return d.x.close()
}
