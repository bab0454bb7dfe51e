package keyed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/keystress/keystress/engines"
)

// A Summary is what a job did, up to where it stopped.
type Summary struct {
	// Records counts those that each subtask handled.
	Records []int64
	// Elapsed runs from the first read to the end of the final flush. It leaves
	// out opening, restoring, the hooks and closing.
	Elapsed time.Duration
	// Usage is the backend's, when Elapsed ends.
	Usage engines.Usage
}

// Run runs the job to the end of its source. It stops at the first error or
// panic, which it returns as an [*Error], or when ctx is done. Either way it
// closes the backend and waits for every goroutine that it started.
func (j Job[In, K, Out]) Run(ctx context.Context) (summary Summary, _ error) {
	if j.Source == nil {
		return summary, errors.New("the job has no source")
	}
	x, err := open(ctx, j)
	if err != nil {
		return summary, err
	}
	start := time.Now()
	err = x.stream()
	summary.Elapsed = time.Since(start)
	summary.Usage = x.backend.Usage()
	for _, w := range x.workers {
		summary.Records = append(summary.Records, w.records)
	}
	if err == nil {
		_ = x.each((*worker[In, K, Out]).finish) // close returns the error
	}
	return summary, x.close()
}

func (x *execution[In, K, Out]) stream() error {
	d := &dispatcher[In, K]{
		router:      x.router,
		checkpoints: x.checkpoints,
		batches:     make([]*batch[In, K], len(x.workers)),
		limit:       newReadLimit[In, K](x.job.Size),
	}
	for _, w := range x.workers {
		d.subtasks = append(d.subtasks, w.sub)
		d.queues = append(d.queues, newQueue[In, K]())
		d.staged = append(d.staged, new(batch[In, K]))
	}
	var source sync.WaitGroup
	defer source.Wait()
	source.Go(func() {
		if err := d.run(x.ctx, x.job.Source); err != nil {
			x.stop(&Error{-1, fmt.Sprintf("source, record %d", d.position), err})
		}
		if d.holdsSnapshots() {
			d.drain(x.ctx)
		}
		// Subtasks may finish only when their snapshots are closed.
		x.checkpoints.waitForLatest()
		for _, q := range d.queues {
			close(q.full)
		}
	})
	return x.each(func(w *worker[In, K, Out]) error {
		q := d.queues[w.sub.index]
		for b := range q.full {
			if err := w.handle(b, &x.helpers); err != nil {
				return err
			}
			b.reset(x.job.Size != nil)
			q.empty <- b
		}
		return w.flush()
	})
}
