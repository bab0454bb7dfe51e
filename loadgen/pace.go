package loadgen

import (
	"context"
	"fmt"
	"math"
	"sort"
	"time"
)

// Paced is a [Source] that releases the events of another on a fixed schedule.
//
// The schedule does not wait for the reader: after a stall, all that fell due
// comes at once. Latency measured from [Paced.Due] thus includes the time that
// events spent waiting behind a stall.
type Paced[K Key] struct {
	src      Source[K]
	rate     rate
	start    time.Time
	position int64
}

// Pace makes event i of src due i/perSecond seconds after the first Read.
// Read fails unless perSecond is above 0.
func Pace[K Key](src Source[K], perSecond float64) *Paced[K] {
	return &Paced[K]{src: src, rate: rate(perSecond)}
}

// Read waits until an event is due, and returns only events that are.
func (p *Paced[K]) Read(ctx context.Context, events []Event[K]) (int, error) {
	if p.rate <= 0 || math.IsNaN(float64(p.rate)) {
		return 0, fmt.Errorf("--rate must be above 0, not %g", p.rate)
	}
	if p.start.IsZero() {
		p.start = time.Now()
	}
	if err := sleep(ctx, time.Until(p.Due(p.position))); err != nil {
		return 0, err
	}
	due := p.rate.countDue(p.position, len(events), time.Since(p.start))
	n, err := p.src.Read(ctx, events[:due])
	p.position += int64(n)
	return n, err
}

// Due is when the event at a position is due, counting from 0 at the first event
// read through p. Any goroutine may call it once the first Read has returned.
func (p *Paced[K]) Due(position int64) time.Time {
	return p.start.Add(p.rate.offset(position))
}

// rate is a schedule, in events a second.
type rate float64

// offset is how long after the start the event at a position is due.
func (r rate) offset(position int64) time.Duration {
	const never = 1 << 62 // 146 years; more could overflow
	return time.Duration(min(math.Round(float64(position)*float64(time.Second)/float64(r)), never))
}

// countDue counts the events from a position on that are due, up to a limit. It
// searches offset, since an inverse formula could round the other way.
func (r rate) countDue(position int64, limit int, elapsed time.Duration) int {
	return sort.Search(limit, func(i int) bool { return r.offset(position+int64(i)) > elapsed })
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
