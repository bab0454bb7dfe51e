package load

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/keystress/keystress/loadgen"
)

// An Input is a job's events, and how they become the records of its sources.
type Input[K loadgen.Key] struct {
	// Open starts a pass through the events, from the first. Each restore of the job needs another.
	Open func() (Pass[K], error)
	// Append appends a record's bytes. Several goroutines call it at once.
	Append func(dst []byte, record *Record[K]) []byte
	// Sources are the operators in whose place records enter. Those in Control get only
	// the records given there, before the load begins.
	Sources []int
	Control map[int][]string
	// Start is no later than the time of the first record.
	Start int64

	// Events is their number, or 0 if that is not known.
	Events int64
	// Rate, if positive, is the events a second to offer, and Duration ends the input after so long.
	Rate     float64
	Duration time.Duration
	// Progress, if set, is told how many events have been sent.
	Progress func(events int64)
}

// A Pass is one reading of an [Input].
type Pass[K loadgen.Key] interface {
	loadgen.Source[K]
	io.Closer
	// Route completes the record of each event, in their order. It returns the source
	// that gives it, and the hash code of its key.
	Route(*Record[K]) (source int, hashCode int32)
}

// A Record is an event on its way to the job.
type Record[K loadgen.Key] struct {
	loadgen.Event[K]
	Position int64
	// Number counts the records of the key, for an input that needs it.
	Number int64
}

// A schedule decides when each event is sent, and which is the last. It outlasts the passes,
// so an event that a restored job needs again is as late as the failure has made it.
type schedule[K loadgen.Key] struct {
	pass     Pass[K]
	paced    *loadgen.Paced[K] // nil at full speed
	duration time.Duration
	deadline time.Time
	// position is that of the pass, and reached the farthest that any has come.
	position, reached int64
	ended             bool
}

func newSchedule[K loadgen.Key](in Input[K]) *schedule[K] {
	s := &schedule[K]{duration: in.Duration}
	if in.Rate > 0 {
		s.paced = loadgen.Pace(currentPass[K]{s}, in.Rate)
	}
	return s
}

type currentPass[K loadgen.Key] struct{ *schedule[K] }

func (c currentPass[K]) Read(ctx context.Context, events []loadgen.Event[K]) (int, error) {
	return c.pass.Read(ctx, events)
}

func (s *schedule[K]) begin(pass Pass[K]) {
	s.pass = pass
	s.position = 0
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(s.duration)
	}
}

func (s *schedule[K]) read(ctx context.Context, events []loadgen.Event[K]) (n int, err error) {
	switch {
	case s.position < s.reached:
		n, err = s.pass.Read(ctx, events[:min(int64(len(events)), s.reached-s.position)])
	case s.ended || s.duration > 0 && time.Now().After(s.deadline):
		err = io.EOF
	case s.paced != nil:
		n, err = s.paced.Read(ctx, events)
	default:
		n, err = s.pass.Read(ctx, events)
	}
	s.position += int64(n)
	s.reached = max(s.reached, s.position)
	s.ended = s.ended || errors.Is(err, io.EOF)
	return n, err
}

// dueMicros returns when an event was due by the wall clock, or 0 at full speed.
func (s *schedule[K]) dueMicros(position int64) int64 {
	if s.paced == nil {
		return 0
	}
	return s.paced.Due(position).UnixMicro()
}
