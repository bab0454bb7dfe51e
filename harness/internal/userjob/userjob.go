// Package userjob puts a user's job, with its own types of record, key and output, under load.
//
// The user's generator makes each record, which is then given the key and the time of an event
// of the load. Outputs reach the run's sinks as text.
package userjob

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/launch"
	"github.com/keystress/keystress/harness/internal/render"
	"github.com/keystress/keystress/loadgen"
)

// A Job is a user's job, with its types hidden.
type Job interface {
	// EventRate returns the records in a second of the generator's own times, or 0 if it has none.
	EventRate() float64
	// Validate says why the job cannot take a load, if it cannot.
	Validate(Load) error
	// Run runs a frame with the job's own keys, times and operator in place of the frame's.
	Run(context.Context, Frame, Load, launch.Options) launch.Outcome
}

// A Frame is a run's job, set up as for a stock workload.
type Frame = keyed.Job[loadgen.Event[string], string, textOutput]

// A textOutput has one entry, whose field is the text.
type textOutput = []keyed.Entry[string, int64]

// A Load says how records are made.
type Load struct {
	Seed uint64
	// Retime gives each record the time of its event, in place of the generator's own.
	Retime bool
}

// New returns a job whose records come from generate. Place returns a record with another key and
// time. If it is nil, the fields of those are found by trial.
func New[In, K, Out any](
	user keyed.Job[In, K, Out], generate func(*rand.Rand, int) In, place func(In, string, int64) In,
) Job {
	j := &job[In, K, Out]{Job: user, generate: generate, place: place}
	j.layout = sync.OnceValues(j.survey)
	return j
}

type job[In, K, Out any] struct {
	keyed.Job[In, K, Out]
	generate func(*rand.Rand, int) In
	place    func(In, string, int64) In
	layout   func() (layout, error)
}

func (j *job[In, K, Out]) EventRate() float64 {
	l, _ := j.layout() // Validate gives the error
	return l.eventRate
}

func (j *job[In, K, Out]) Validate(load Load) error {
	const notFound = "no field of the record %.200s is seen to hold its %s; " +
		"say how to set that, with workload.FromJobWith"
	switch l, err := j.layout(); {
	case err != nil || j.place != nil:
		return err
	case l.keyless != "":
		return fmt.Errorf(notFound, l.keyless, "key")
	case l.timeless != "" && j.Time != nil && load.Retime:
		return fmt.Errorf(notFound, l.timeless, "time")
	}
	return nil
}

func (j *job[In, K, Out]) Run(ctx context.Context, frame Frame, load Load, options launch.Options) launch.Outcome {
	l, layoutErr := j.layout()
	user, err := j.WithDefaults()
	if err := cmp.Or(layoutErr, err); err != nil {
		return launch.Outcome{Err: err}
	}
	key := user.KeyBy.Key
	typed := keyed.Job[record[In], K, Out]{
		Source:   newSource(j, l, frame, load),
		KeyBy:    keyed.By(func(r record[In]) K { return key(r.value) }, user.KeyBy.Codec, user.KeyBy.HashCode),
		Operator: func() keyed.Operator[record[In], K, Out] { return operator[In, K, Out]{user.Operator()} },
		Sink:     func(subtask int) keyed.Sink[K, Out] { return &sink[K, Out]{Sink: frame.Sink(subtask)} },

		OnOpen: frame.OnOpen, Parallelism: frame.Parallelism, KeyGroups: frame.KeyGroups,
		Backend: frame.Backend, Resources: frame.Resources, Cleanup: frame.Cleanup,
		Name: frame.Name, Checkpoints: frame.Checkpoints, Restore: frame.Restore,
	}
	if frame.Time != nil {
		typed.Time = func(r record[In]) int64 { return r.time }
	}
	if user.Size != nil {
		typed.Size = func(r record[In]) int { return user.Size(r.value) }
	}
	return launch.Run(ctx, typed, options)
}

// A record is one of the user's with its time, which the job may not be able to tell from it.
type record[In any] struct {
	value In
	time  int64
}

func (r record[In]) String() string { return show(r.value) }

type operator[In, K, Out any] struct{ keyed.Operator[In, K, Out] }

func (o operator[In, K, Out]) Process(c *keyed.Context[K, Out], r record[In]) error {
	return o.Operator.Process(c, r.value)
}

// A sink passes outputs on to one of the frame's.
type sink[K, Out any] struct {
	keyed.Sink[string, textOutput]
	keys, values render.Renderer
	output       keyed.Output[string, textOutput]
	entry        [1]keyed.Entry[string, int64]

	_ [64]byte // keeps another subtask's sink off this cache line
}

func (s *sink[K, Out]) Write(o *keyed.Output[K, Out]) error {
	s.entry[0].Field = render.Text(&s.values, &o.Value)
	s.output = keyed.Output[string, textOutput]{
		Subtask: o.Subtask, Key: render.Text(&s.keys, &o.Key), Position: o.Position, Timer: o.Timer, Value: s.entry[:],
	}
	return s.Sink.Write(&s.output)
}
