package script

import (
	"iter"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/probe"
)

// An operator answers calls with the runtime's typed API.
type operator struct {
	c      *Case
	handle Handler
	sub    *keyed.Subtask
	caller Caller // call, bound once and not for each record
	states []Caller
	loops  []openLoop
	// deleteFound is the second half of a sweep whose first half is done.
	deleteFound func() error
}

type openLoop struct {
	next func() (Answer, error)
	stop func()
}

func (o *operator) Open(sub *keyed.Subtask) error {
	o.sub = sub
	o.caller = o.call
	declare := map[probe.Kind]func(State) Caller{
		probe.ValueKind: o.value, probe.ListKind: o.list, probe.MapKind: o.mapState,
		probe.ReducingKind: o.reducing, probe.AggregatingKind: o.aggregating, probe.TimersKind: o.timers,
	}
	for _, s := range o.c.States {
		o.states = append(o.states, declare[s.Kind](s))
	}
	return nil
}

func (o *operator) Process(_ *keyed.Context[string, struct{}], r Record) error {
	return o.handle(r, o.caller)
}

func (o *operator) call(c Call) (_ Answer, err error) {
	switch c.Op {
	case Tick, Lag, Checkpoint, Restore, Rescale: // the source or the handler sees to those
	case Sweep:
		err = probe.Of(o.sub).Sweep()
	case Flush:
		err = probe.Of(o.sub).Flush()
	case FindExpired:
		o.deleteFound, err = probe.Of(o.sub).BeginSweep()
	case DeleteFound:
		if o.deleteFound != nil {
			err = o.deleteFound()
			o.deleteFound = nil
		}
	case Next:
		return o.loops[len(o.loops)-1].next()
	case CloseLoop:
		o.loops[len(o.loops)-1].stop()
		o.loops = o.loops[:len(o.loops)-1]
	default:
		return o.states[c.State](c)
	}
	return Answer{}, err
}

func (o *operator) value(s State) Caller {
	value := keyed.NewValue(o.sub, s.StoredName(), s.codec(), s.TTL)
	return func(c Call) (a Answer, err error) {
		switch c.Op {
		case Get:
			a.Value, a.Found, err = value.Get()
		case Set:
			err = value.Set(c.Values[0])
		default:
			err = value.Clear()
		}
		return a, err
	}
}

func (o *operator) list(s State) Caller {
	list := keyed.NewList(o.sub, s.StoredName(), s.codec(), s.TTL)
	return func(c Call) (a Answer, err error) {
		switch c.Op {
		case Get:
			a.Values, err = list.Get()
		case Add:
			err = list.Add(c.Values...)
		case Set:
			err = list.Set(c.Values...)
		default:
			err = list.Clear()
		}
		return a, err
	}
}

func (o *operator) reducing(s State) Caller {
	var given Answer
	sum := keyed.NewReducing(o.sub, s.StoredName(), s.codec(), func(old, value int64) int64 {
		given = Answer{Found: true, Value: old}
		return old + value
	}, s.TTL)
	return func(c Call) (a Answer, err error) {
		given = Answer{}
		switch c.Op {
		case Get:
			a.Value, a.Found, err = sum.Get()
		case Add:
			err = sum.Add(c.Values[0])
			a = given
		default:
			err = sum.Clear()
		}
		return a, err
	}
}

func (o *operator) aggregating(s State) Caller {
	type accumulator struct{ Sum, Count int64 }
	answer := func(a accumulator) Answer { return Answer{Found: a.Count != 0, Value: a.Sum, Count: a.Count} }
	var given Answer
	mean := keyed.NewAggregating(o.sub, s.StoredName(), keyed.Aggregator[int64, accumulator, Answer]{
		Codec: keyed.Struct[accumulator](),
		Add: func(old accumulator, value int64) accumulator {
			given = answer(old)
			return accumulator{old.Sum + value, old.Count + 1}
		},
		Result: answer,
	}, s.TTL)
	return func(c Call) (a Answer, err error) {
		switch c.Op {
		case Get:
			var found bool
			a, found, err = mean.Get()
			a.Found = found
		case Add:
			err = mean.Add(c.Values[0])
			a = given
		default:
			err = mean.Clear()
		}
		return a, err
	}
}

func (o *operator) mapState(s State) Caller {
	m := keyed.NewMap(o.sub, s.StoredName(), keyed.String(), s.codec(), s.TTL)
	return func(c Call) (a Answer, err error) {
		switch c.Op {
		case Get:
			a.Value, a.Found, err = m.Get(c.Field)
		case Contains:
			a.Found, err = m.Contains(c.Field)
		case Put:
			err = m.Put(c.Field, c.Values[0])
		case Remove:
			err = m.Remove(c.Field)
		case IsEmpty:
			a.Found, err = m.IsEmpty()
			a.Found = !a.Found
		case OpenEntries:
			o.loops = append(o.loops, pull(m.Entries(), func(e keyed.Entry[string, int64]) Answer {
				return Answer{Field: e.Field, Value: e.Value}
			}))
		case OpenFields:
			o.loops = append(o.loops, pull(m.Fields(), func(field string) Answer { return Answer{Field: field} }))
		default:
			err = m.Clear()
		}
		return a, err
	}
}

func (o *operator) timers(State) Caller {
	fired := keyed.NewList(o.sub, probe.TimersName+".fired", keyed.Int64(), keyed.Forever)
	timers := keyed.NewTimers(o.sub, func(c *keyed.Context[string, struct{}], _ int64) error {
		return fired.Add(c.Now())
	})
	return func(c Call) (a Answer, err error) {
		switch c.Op {
		case Get:
			a.Values, err = fired.Get()
		case SetTimer:
			err = timers.Set(c.Values[0])
		default:
			err = timers.Delete(c.Values[0])
		}
		return a, err
	}
}

func pull[T any](loop iter.Seq2[T, error], answer func(T) Answer) openLoop {
	next, stop := iter.Pull2(loop)
	return openLoop{stop: stop, next: func() (Answer, error) {
		step, err, found := next()
		a := answer(step)
		a.Found = found
		return a, err
	}}
}
