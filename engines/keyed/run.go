package keyed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/keystress/keystress/engines"
)

// A Summary is what a job did, up to where it stopped.
type Summary struct {
	// Records counts those that each subtask handled.
	Records []int64
	// Elapsed runs from the first read to the end of the final flush. It leaves
	// out opening, Finish and closing.
	Elapsed time.Duration
	// Usage is the backend's, when Elapsed ends.
	Usage engines.Usage
}

// Run runs the job to the end of its source. It stops at the first error or
// panic, which it returns as an [*Error], or when ctx is done. Either way it
// closes the backend and waits for every goroutine that it started.
func (j Job[In, K, Out]) Run(ctx context.Context) (Summary, error) {
	if j.Source == nil {
		return Summary{}, errors.New("the job has no source")
	}
	x, err := open(ctx, j)
	if err != nil {
		return Summary{}, err
	}
	start := time.Now()
	err = x.stream()
	summary := Summary{Elapsed: time.Since(start), Usage: x.backend.Usage()}
	for _, w := range x.workers {
		summary.Records = append(summary.Records, w.sub.records)
	}
	if err == nil {
		_ = x.each((*worker[In, K, Out]).finish) // close returns the error
	}
	return summary, x.close()
}

func (x *execution[In, K, Out]) stream() error {
	p := &pump[In, K]{router: newRouter(&x.job), batches: make([]*batch[In], len(x.workers))}
	for range x.workers {
		p.queues = append(p.queues, newQueue[In]())
	}
	var source sync.WaitGroup
	defer source.Wait()
	source.Go(func() {
		if err := p.run(x.ctx, x.job.Source); err != nil {
			x.stop(&Error{-1, fmt.Sprintf("record %d", p.position), err})
		}
		for _, q := range p.queues {
			close(q.full)
		}
	})
	return x.each(func(w *worker[In, K, Out]) error {
		q := p.queues[w.sub.index]
		for b := range q.full {
			if err := w.handle(b); err != nil {
				return err
			}
			q.recycle(b)
		}
		return w.flush()
	})
}

// A pump moves records from the source to the subtasks' queues. Every subtask
// gets a batch for every read, so that the clocks of idle ones move too.
type pump[In, K any] struct {
	mu sync.Mutex // against the wall clock's ticks
	router[In, K]
	queues  []queue[In]
	batches []*batch[In]
}

func (p *pump[In, K]) run(ctx context.Context, source Source[In]) error {
	if p.time == nil {
		ticking, stop := context.WithCancel(ctx)
		var ticker sync.WaitGroup
		ticker.Go(func() { p.tick(ctx, ticking.Done()) })
		defer ticker.Wait()
		defer stop()
	}
	// Large enough that a batch outweighs the cost of waking its subtask.
	records := make([]In, min(max(512*len(p.queues), 4096), 64<<10))
	return guard(func() error {
		for ctx.Err() == nil {
			n, readErr := source.Read(ctx, records)
			if err := p.send(ctx, records[:n]); err != nil || errors.Is(readErr, io.EOF) {
				return err
			}
			if readErr != nil {
				return readErr
			}
		}
		return nil
	})
}

// tick keeps the wall clock moving while the source has nothing to give.
func (p *pump[In, K]) tick(ctx context.Context, done <-chan struct{}) {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			_ = p.send(ctx, nil) // it fails only when the job has stopped
		}
	}
}

func (p *pump[In, K]) send(ctx context.Context, records []In) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, q := range p.queues {
		if p.batches[i], err = q.take(ctx); err != nil {
			return err
		}
	}
	if p.time == nil {
		p.advance(time.Now().UnixMilli())
	}
	p.route(records, p.batches)
	for i, q := range p.queues {
		q.full <- p.batches[i]
	}
	return nil
}
