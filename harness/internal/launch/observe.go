package launch

import (
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/render"
)

// A Step is a record or an output, as text. Its strings are valid until the observer returns.
type Step struct {
	Key, Text string
	// Output is set for an output, and Timer if that came from a timer.
	Output, Timer bool
	// Position is that of the record, or the timer's time. Now is the job's clock.
	Position, Now int64
}

// observed returns a job, which must have a sink, with an observer of its steps.
func observed[In, K, Out any](job keyed.Job[In, K, Out], observer func(Step)) keyed.Job[In, K, Out] {
	operator, sink := job.Operator, job.Sink
	// A subtask makes its sink and then its operator, before the next subtask is opened.
	var latest *witness[In, K, Out]
	job.Sink = func(subtask int) keyed.Sink[K, Out] {
		latest = &witness[In, K, Out]{Sink: sink(subtask), observer: observer}
		return latest
	}
	job.Operator = func() keyed.Operator[In, K, Out] {
		latest.operator = operator()
		return latest
	}
	return job
}

// A witness stands before both the operator and the sink of a subtask.
type witness[In, K, Out any] struct {
	keyed.Sink[K, Out]
	operator     keyed.Operator[In, K, Out]
	observer     func(Step)
	subtask      *keyed.Subtask
	keys, values render.Renderer
}

func (w *witness[In, K, Out]) Open(s *keyed.Subtask) error {
	w.subtask = s
	return w.operator.Open(s)
}

func (w *witness[In, K, Out]) Process(c *keyed.Context[K, Out], record In) error {
	w.observer(Step{
		Key: render.Text(&w.keys, new(c.Key())), Text: render.Text(&w.values, &record),
		Position: c.Position(), Now: c.Now(),
	})
	return w.operator.Process(c, record)
}

func (w *witness[In, K, Out]) Write(o *keyed.Output[K, Out]) error {
	w.observer(Step{
		Key: render.Text(&w.keys, &o.Key), Text: render.Text(&w.values, &o.Value),
		Output: true, Timer: o.Timer, Position: o.Position, Now: w.subtask.Now(),
	})
	return w.Sink.Write(o)
}
