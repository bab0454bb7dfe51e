// Package eventtime gives the events of a stream their times, where those are generated.
package eventtime

import (
	"context"
	"math/rand/v2"

	"github.com/keystress/keystress/loadgen"
)

// DefaultRate is the rate of a stream whose event i has time i, in milliseconds.
const DefaultRate = 1000

// A Schedule gives each position of a stream its time.
type Schedule struct {
	// PerSecond is the events in a second of event time.
	PerSecond float64
	// Disorder is the most milliseconds by which an event's time is put back.
	// Seed decides by how much for each.
	Disorder int64
	Seed     uint64
}

// At returns the time of the event at a position, in milliseconds from 0.
func (s Schedule) At(position int64) int64 {
	const latest = 1 << 62 // more could overflow
	inOrder := int64(min(float64(position)*1000/s.PerSecond, latest))
	if s.Disorder == 0 {
		return inOrder
	}
	var random rand.PCG
	random.Seed(uint64(position), s.Seed)
	return max(inOrder-int64(random.Uint64()%uint64(s.Disorder+1)), 0)
}

// Retime puts a source whose event i has time i on a schedule. Unlike [loadgen.Pace], it never waits.
func Retime[K loadgen.Key](src loadgen.Source[K], schedule Schedule) loadgen.Source[K] {
	if schedule.PerSecond == DefaultRate && schedule.Disorder == 0 {
		return src
	}
	return &retimed[K]{src: src, schedule: schedule}
}

type retimed[K loadgen.Key] struct {
	src      loadgen.Source[K]
	schedule Schedule
}

func (r *retimed[K]) Read(ctx context.Context, events []loadgen.Event[K]) (int, error) {
	n, err := r.src.Read(ctx, events)
	for i := range events[:n] {
		events[i].Time = r.schedule.At(events[i].Time)
	}
	return n, err
}
