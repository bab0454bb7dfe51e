// Package feed is the input of a run: generated or recorded load, paced, cut to length and counted.
package feed

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/eventtime"
	"github.com/keystress/keystress/internal/stream"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// A Feed is the source of a run's job.
type Feed[K loadgen.Key] struct {
	// First is the position to start at, which a resumed job skips to.
	First int64
	// BeforeRead, if set, is told the position before each read.
	BeforeRead func(position int64)
	// AfterRead, if set, is told that n events have been read after so many others.
	AfterRead func(before int64, n int)
	// Fingerprint is that of a trace, if the run has checkpoints or expects a mark.
	Fingerprint *Fingerprint[K]
	// Reads is odd during a read, when the job may rightly be waiting for input.
	Reads atomic.Int64

	source loadgen.Source[K]
	origin loadgen.Source[K] // source, before it is retimed and paced
	trace  *recorded         // nil for generated load

	limit    int64 // if positive, the position to end at
	every    int64 // events between checkpoints
	duration time.Duration
	deadline time.Time

	keys     keySample[K]
	ended    bool
	timedOut atomic.Bool // the duration ended a read that was waiting
	events   atomic.Int64
}

// Open opens the input of a run. If there is an expected mark, a trace must come to it.
func Open[K loadgen.Key](c settings.Config, expected *Mark) (f *Feed[K], err error) {
	f = &Feed[K]{limit: c.Load.Events, every: c.Checkpoints.Every, duration: c.Duration, keys: newKeySample[K]()}
	if c.Trace == nil {
		f.source, err = loadgen.New[K](c.Load)
	} else {
		err = f.openTrace(c)
	}
	if err != nil {
		return nil, err
	}
	if c.Trace != nil && (c.Checkpoints.Dir != "" || expected != nil) {
		f.Fingerprint = &Fingerprint[K]{source: f.source, want: expected}
		f.source = f.Fingerprint
	}
	f.origin = f.source
	if c.EventRate > 0 {
		f.source = eventtime.Retime(f.source, c.Schedule())
	}
	if c.Rate > 0 {
		f.source = loadgen.Pace(f.source, c.Rate)
	}
	return f, nil
}

func (f *Feed[K]) openTrace(c settings.Config) (err error) {
	f.trace, err = openRecorded(c)
	if err == nil {
		f.source = any(f.trace).(loadgen.Source[K]) // a run with a trace has string keys
	}
	return err
}

// Prepare does the work that a trace needs before its first event, such as sorting, so that
// it is not timed. It may be left out. Any error comes from the first Read.
func (f *Feed[K]) Prepare(ctx context.Context) {
	// A silent pipe must be left to Read, which ends with the run's duration.
	if t := f.trace; t != nil && (!t.Once || t.Options.Sort) {
		_, _ = t.Read(ctx, nil)
	}
}

// Read implements [loadgen.Source].
func (f *Feed[K]) Read(ctx context.Context, events []loadgen.Event[K]) (int, error) {
	f.Reads.Add(1)
	defer f.Reads.Add(1)
	position := f.Position()
	if f.BeforeRead != nil {
		f.BeforeRead(position)
	}
	if f.limit > 0 {
		events = events[:min(int64(len(events)), f.limit-position)]
	}
	if f.every > 0 {
		events = events[:min(int64(len(events)), f.every-position%f.every)]
	}
	n, err := f.readInTime(ctx, events)
	f.keys.add(events[:n])
	if f.AfterRead != nil {
		f.AfterRead(f.events.Load(), n)
	}
	position = f.First + f.events.Add(int64(n))
	switch {
	case err != nil:
	case f.limit > 0 && position == f.limit:
		err = io.EOF
	case f.every > 0 && position%f.every == 0:
		err = stream.Barrier
	}
	f.ended = errors.Is(err, io.EOF)
	return n, err
}

// Position returns that of the next event.
func (f *Feed[K]) Position() int64 { return f.First + f.events.Load() }

// Skip is for a resumed job. The feed already knows how far, as First.
func (f *Feed[K]) Skip(ctx context.Context, events int64) error {
	f.Reads.Add(1)
	defer f.Reads.Add(1)
	if generator, ok := f.origin.(*loadgen.Generator[K]); ok {
		generator.JumpTo(events)
		return nil
	}
	return stream.Skip(ctx, f.origin, events)
}

var errTimeUp = errors.New("the run's duration is over")

func (f *Feed[K]) readInTime(ctx context.Context, events []loadgen.Event[K]) (int, error) {
	if f.duration == 0 {
		return f.source.Read(ctx, events)
	}
	if f.deadline.IsZero() {
		f.deadline = time.Now().Add(f.duration)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, f.deadline, errTimeUp)
	defer cancel()
	n, err := f.source.Read(ctx, events)
	noOtherError := err == nil || errors.Is(err, errTimeUp) || errors.Is(err, context.DeadlineExceeded)
	if errors.Is(context.Cause(ctx), errTimeUp) && noOtherError {
		f.timedOut.Store(true)
		return n, io.EOF
	}
	return n, err
}

// Events returns the number that have been read.
func (f *Feed[K]) Events() int64 { return f.events.Load() }

// Ended reports whether the latest read came to the end of the input.
func (f *Feed[K]) Ended() bool { return f.ended }

// AbandonedRead reports whether a read of a trace may still be waiting: one that the run's
// duration ended, or one that looked ahead at a pipe's values, past the last event wanted.
func (f *Feed[K]) AbandonedRead() bool {
	t := f.trace
	return t != nil && (f.timedOut.Load() || t.Once && t.Options.Value != "" && f.limit > 0 && f.Position() == f.limit)
}

// Schedule returns the time at which each event is due, or nil if the load is not paced.
func (f *Feed[K]) Schedule() func(position int64) time.Time {
	if paced, ok := f.source.(*loadgen.Paced[K]); ok {
		return paced.Due
	}
	return nil
}

// Decimals returns the decimal places of values. Any goroutine may call it once there is an event.
func (f *Feed[K]) Decimals() int {
	if f.trace == nil {
		return 0
	}
	return f.trace.decimals
}

// Describe adds the layout and the hottest keys of the input so far to a run's measurements.
func (f *Feed[K]) Describe(run *reports.Run) {
	if f.trace != nil {
		run.Input = f.trace.describe()
	}
	run.HotKeys, run.HotKeysSampled = f.keys.hottest()
}

// Caution adds to a result what was skipped or rounded in a trace, or came too late.
func (f *Feed[K]) Caution(result *reports.Result) {
	if f.trace != nil {
		f.trace.caution(result)
	}
}

// Doubt says why the input so far has not put the TTL to a fair test, or returns "".
func (f *Feed[K]) Doubt() string {
	if f.trace == nil || !f.trace.order.SpoilsTTL() {
		return ""
	}
	return f.trace.order.Warning()
}

// MayLackUnit reports whether a trace's times were taken for milliseconds with nothing to show that they are.
func (f *Feed[K]) MayLackUnit() bool {
	return f.trace != nil && f.trace.Options.TimeUnit == "" && f.trace.order.CountsFromZero()
}

// Close closes the input.
func (f *Feed[K]) Close() error {
	if f.trace == nil {
		return nil
	}
	return f.trace.Close()
}
