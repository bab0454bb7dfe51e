package workload

import (
	"errors"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/loadgen"
)

// Pairs joins each key's events two by two, with two value states.
var Pairs = Workload{
	Name: "pairs", About: "joins each key's events in pairs",
	Ints: newPairs[int64], Strings: newPairs[string],
	Format: func(key string, output Output[string]) string { return output[0].Field + key },
}

type pairs[K loadgen.Key] struct {
	Settings
	emitter[K]
	waiting *keyed.Value[int64] // how many events have no partner yet
	first   *keyed.Value[K]
}

func newPairs[K loadgen.Key](s Settings) Operator[K] {
	return &pairs[K]{Settings: s, emitter: newEmitter[K]()}
}

func (o *pairs[K]) Open(sub *keyed.Subtask) error {
	o.waiting = keyed.NewValue(sub, "waiting", o.Values, o.TTL)
	o.first = keyed.NewValue(sub, "first", Keys[K](), o.TTL)
	return nil
}

func (o *pairs[K]) Process(c *Context[K], e loadgen.Event[K]) error {
	waiting, _, err := o.waiting.Get()
	if err != nil {
		return err
	}
	if waiting == 0 {
		return errors.Join(o.waiting.Set(1), o.first.Set(e.Key))
	}
	first, _, err := o.first.Get()
	if err != nil {
		return err
	}
	o.add(first, waiting+1)
	o.emit(c)
	return errors.Join(o.waiting.Clear(), o.first.Clear())
}
