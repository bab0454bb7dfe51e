package fault

import (
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/engines/keyed"
)

// Performance returns the faults that cost time and change no answer. They are
// for the latency histogram and the regression gate to find, not the checks.
func Performance() []*Fault {
	return []*Fault{
		{Name: "stall", About: "one subtask stops for 200 ms, once, early in the run", newDelay: stall},
		{Name: "slowdown", About: "every subtask stops for a fifth of the time", newDelay: slowdown},
	}
}

// A delay tells a subtask that has finished a batch how long to stop.
type delay func() time.Duration

func stall() delay {
	var batches atomic.Int64
	return func() time.Duration {
		if batches.Add(1) == 16 {
			return 200 * time.Millisecond
		}
		return 0
	}
}

// slowdown stops all subtasks together, so that the loss is the same whatever
// the bottleneck and however fast the machine.
func slowdown() delay {
	const period, from, to = 100 * time.Millisecond, 40 * time.Millisecond, 60 * time.Millisecond
	start := time.Now()
	return func() time.Duration {
		if at := time.Since(start) % period; from <= at && at < to {
			return to - at
		}
		return 0
	}
}

func delaySinks[K, Out any](open func(int) keyed.Sink[K, Out], d delay) func(int) keyed.Sink[K, Out] {
	return func(subtask int) keyed.Sink[K, Out] { return delayedSink[K, Out]{open(subtask), d} }
}

type delayedSink[K, Out any] struct {
	keyed.Sink[K, Out]
	delay delay
}

func (s delayedSink[K, Out]) Flush() error {
	time.Sleep(s.delay())
	return s.Sink.Flush()
}
