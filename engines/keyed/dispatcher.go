package keyed

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/keystress/keystress/internal/stream"
)

// A dispatcher moves records from the source to the subtasks' queues. Every subtask
// gets a batch for every read, so that the clocks of idle ones move too.
type dispatcher[In, K any] struct {
	mu sync.Mutex // held in send, which the ticker calls too
	*router[In, K]
	checkpoints *coordinator
	subtasks    []*Subtask
	queues      []queue[In, K]
	batches     []*batch[In, K] // taken from the queues, to be filled
	staged      []*batch[In, K] // the dispatcher's own, which records are sorted into
	limit       readLimit[In]
}

func (d *dispatcher[In, K]) run(ctx context.Context, source Source[In]) error {
	var records []In
	return catchPanic(func() error {
		if d.position > 0 {
			if err := stream.Skip(ctx, source, d.position); err != nil {
				return err
			}
		}
		if d.time == nil || d.checkpoints.Interval > 0 {
			defer d.startTicker(ctx)()
		}
		for ctx.Err() == nil {
			size := min(d.readSize(), d.limit.records)
			records = slices.Grow(records[:0], size)[:size]
			n, readErr := source.Read(ctx, records)
			d.limit.learn(records[:n])
			asked := errors.Is(readErr, stream.Barrier)
			ended := errors.Is(readErr, io.EOF)
			if err := d.deliver(ctx, records[:n], asked || ended && d.checkpoints.AtEnd); err != nil || ended {
				return err
			}
			if d.limit.size != nil {
				clear(records[:n])
			}
			if readErr != nil && !asked {
				return readErr
			}
		}
		return nil
	})
}

// readSize returns how many records to read at once. Each subtask's share should outweigh
// the cost of waking it, and reach the smallest batch size that any subtask has asked for.
func (d *dispatcher[In, K]) readSize() int {
	const least, most = 4096, 128 << 10
	share := int64(most)
	for _, s := range d.subtasks {
		share = min(share, s.batchSize.Load())
	}
	return min(max(int(max(share, 512))*len(d.queues), least), most)
}

// startTicker keeps the wall clock and checkpoints going while the source has
// nothing to give.
func (d *dispatcher[In, K]) startTicker(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(50 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				_ = d.send(ctx, nil, false) // it fails only when the job has stopped
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// deliver is send, but lets the records have their effect before a new checkpoint
// releases the snapshots of the last.
func (d *dispatcher[In, K]) deliver(ctx context.Context, records []In, checkpoint bool) error {
	if !checkpoint || !d.holdsSnapshots() {
		return d.send(ctx, records, checkpoint)
	}
	if err := d.send(ctx, records, false); err != nil {
		return err
	}
	d.drain(ctx)
	return d.send(ctx, nil, true)
}

func (d *dispatcher[In, K]) holdsSnapshots() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.checkpoints.Hold && d.checkpoints.latest != nil
}

// drain waits until the subtasks have handled all that has been sent, or the job has stopped.
func (d *dispatcher[In, K]) drain(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, q := range d.queues {
		var taken []*batch[In, K]
		for range queueDepth {
			if b, err := q.take(ctx); err == nil {
				taken = append(taken, b)
			}
		}
		for _, b := range taken {
			q.empty <- b
		}
	}
}

func (d *dispatcher[In, K]) send(ctx context.Context, records []In, checkpoint bool) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, q := range d.queues {
		d.batches[i], err = q.take(ctx)
		if err != nil {
			return err
		}
	}
	if d.time == nil {
		d.advance(time.Now().UnixMilli())
	}
	// A batch's memory is in another core's cache, where writing it a record at a
	// time is slow. So records are sorted into batches of our own, and copied.
	d.route(records, d.staged)
	var b *barrier
	if checkpoint || d.checkpoints.due() {
		b = d.checkpoints.start(ctx, d.position, d.now)
	}
	for i, q := range d.queues {
		staged := d.staged[i]
		*d.batches[i] = batch[In, K]{append(d.batches[i].records, staged.records...), staged.now, staged.end, b}
		staged.reset(d.limit.size != nil)
		q.full <- d.batches[i]
	}
	return nil
}
