package harness

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
	"github.com/keystress/keystress/properties/promise"
)

// A feed is a run's source: its load, paced, cut to length, and counted.
type feed[K loadgen.Key] struct {
	source   loadgen.Source[K]
	trace    *trace.Reader // nil for generated load
	file     io.Closer
	limit    int64
	duration time.Duration
	deadline time.Time
	// stopwatch, if set, is told when events are read.
	stopwatch *stopwatch

	keys   keySample[K]
	ended  bool
	cut    atomic.Bool // the duration ended a read that was waiting
	events atomic.Int64
	// reads is odd during a read, when the job may rightly be waiting for input.
	reads atomic.Int64
}

func openFeed[K loadgen.Key](c Config) (f *feed[K], err error) {
	f = &feed[K]{limit: c.Load.Events, duration: c.Duration, keys: newKeySample[K]()}
	if c.Trace == nil {
		f.source, err = loadgen.New[K](c.Load)
	} else {
		err = f.openTrace(c.Trace)
	}
	if err == nil && c.Rate > 0 {
		f.source = loadgen.Pace(f.source, c.Rate)
	}
	return f, err
}

func (f *feed[K]) openTrace(t *Trace) error {
	file, err := t.Open()
	if err != nil {
		return err
	}
	if f.trace, err = trace.NewReader(file, t.Options); err != nil {
		return errors.Join(err, file.Close())
	}
	f.file, f.source = file, any(f.trace).(loadgen.Source[K]) // a run with a trace has string keys
	return nil
}

func (f *feed[K]) Read(ctx context.Context, events []loadgen.Event[K]) (int, error) {
	f.reads.Add(1)
	defer f.reads.Add(1)
	if f.limit > 0 {
		events = events[:min(int64(len(events)), f.limit-f.events.Load())]
	}
	n, err := f.readInTime(ctx, events)
	f.keys.add(events[:n])
	if f.stopwatch != nil {
		f.stopwatch.read(f.events.Load(), n)
	}
	if total := f.events.Add(int64(n)); total == f.limit && f.limit > 0 && err == nil {
		err = io.EOF
	}
	f.ended = errors.Is(err, io.EOF)
	return n, err
}

var errTimeUp = errors.New("the run's duration is over")

func (f *feed[K]) readInTime(ctx context.Context, events []loadgen.Event[K]) (int, error) {
	if f.duration == 0 {
		return f.source.Read(ctx, events)
	}
	if f.deadline.IsZero() {
		f.deadline = time.Now().Add(f.duration)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, f.deadline, errTimeUp)
	defer cancel()
	n, err := f.source.Read(ctx, events)
	if errors.Is(context.Cause(ctx), errTimeUp) && (err == nil || errors.Is(err, errTimeUp) || errors.Is(err, context.DeadlineExceeded)) {
		f.cut.Store(true)
		return n, io.EOF
	}
	return n, err
}

// progress grows with each read, and all the time during one.
func (f *feed[K]) progress() int64 {
	if f.reads.Load()%2 == 1 {
		return f.reads.Add(2)
	}
	return f.reads.Load()
}

// abandoned reports whether a violation may be no more than a read of a silent
// pipe, which nothing can interrupt.
func (f *feed[K]) abandoned(v *promise.Violation) bool {
	return v != nil && v.Promise == promise.NoLeak && f.trace != nil && f.cut.Load()
}

func (f *feed[K]) layout() string {
	if f.trace == nil {
		return ""
	}
	return f.trace.Layout()
}

func (f *feed[K]) close() error {
	if f.trace == nil {
		return nil
	}
	return errors.Join(f.trace.Close(), f.file.Close())
}
