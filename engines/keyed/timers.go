package keyed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/slabmap"
	"github.com/keystress/keystress/internal/probe"
)

// Timers are an operator's timers, like Flink's TimerService. A timer is a key
// and a time; setting it twice makes one.
//
// They are keyed state: the backend holds them, and checkpoints include them.
// In their table all are under the empty key, so that the earliest comes first,
// with a field of the time, encoded by [Int64], and then the timer's key.
type Timers struct {
	state *state
	// onTimer is the operator's function, whose type only its worker knows.
	onTimer  any
	earliest engines.Entry
	// The time and the key of the timer that fired last.
	at  int64
	key []byte
	// The time of the timer that was set last, and the clock then.
	lastSet, lastSetAt int64

	_ [64]byte // keeps another subtask's timers off this cache line
}

// NewTimers declares timers. It is called from an operator's Open.
//
// A timer fires once, before any record at or after its time: onTimer is called
// with its key current and the clock at its time. One that is set for the past
// or present fires straight after its record, at that record's time.
func NewTimers[K, Out any](sub *Subtask, onTimer func(c *Context[K, Out], at int64) error) *Timers {
	state := declare(sub, probe.TimersName, probe.TimersKind, Bytes(), Forever)
	sub.timers = &Timers{state: state, onTimer: onTimer, key: slabmap.NewBuffer()}
	sub.nextTimer = math.MinInt64
	return sub.timers
}

const timeSize = 8

func timerField(dst []byte, at int64, key []byte) []byte {
	return append(binary.BigEndian.AppendUint64(dst, uint64(at)^signBit), key...)
}

func parseTimer(field []byte) (at int64, key []byte, err error) {
	if len(field) < timeSize {
		return 0, nil, fmt.Errorf("%w: %q is not the field of a timer", engines.ErrContract, field)
	}
	return int64(binary.BigEndian.Uint64(field) ^ signBit), field[timeSize:], nil
}

// Set sets a timer for the current key, at a time in milliseconds.
func (t *Timers) Set(at int64) error { return t.change(probe.OpSetTimer, at) }

// Delete deletes a timer of the current key, if it has one at that time.
func (t *Timers) Delete(at int64) error { return t.change(probe.OpDeleteTimer, at) }

func (t *Timers) change(op probe.Op, at int64) (err error) {
	s := t.state
	if s.sub.record == 0 {
		return s.halt(ErrNoKey)
	}
	s.sub.progress.UsedState.Set()
	s.field = timerField(s.field[:0], at, s.sub.key)
	if op == probe.OpSetTimer {
		s.sub.nextTimer = min(s.sub.nextTimer, at)
		t.countSet(at)
		err = s.table().Put(nil, s.field, engines.Item{Stamp: s.sub.now})
	} else {
		err = s.table().Delete(nil, s.field)
	}
	if err != nil {
		return s.halt(err)
	}
	s.access.Timer = at
	return s.observe(op, true, nil, nil)
}

func (t *Timers) countSet(at int64) {
	a, now := &t.state.activity, t.state.sub.now
	a.Writes++
	a.Delay = max(a.Delay, at-now)
	if now == t.lastSetAt {
		return
	}
	if at == t.lastSet {
		a.Alignment++
	} else {
		a.Alignment--
	}
	t.lastSet, t.lastSetAt = at, now
}

// popDue removes the earliest timer, if it is due by then, and makes its key and
// time the subtask's.
func (t *Timers) popDue(then int64) (at int64, due bool, err error) {
	s := t.state
	found, err := s.table().First(nil, &t.earliest)
	s.sub.nextTimer = math.MaxInt64
	if !found || err != nil {
		return 0, false, s.fail(err)
	}
	s.field = append(s.field[:0], t.earliest.Field...)
	at, key, err := parseTimer(s.field)
	s.sub.nextTimer = at
	if at > then || err != nil {
		return 0, false, s.fail(err)
	}
	if err := s.table().Delete(nil, s.field); err != nil {
		return 0, false, s.fail(err)
	}
	// A timer that sets itself again for the same time would fire for ever.
	if at > t.at || at == t.at && bytes.Compare(key, t.key) > 0 {
		s.sub.progress.Advanced.Set()
	}
	t.at = at
	t.key = slabmap.Set(t.key, key)
	s.sub.key = t.key
	s.sub.now = max(s.sub.now, at)
	s.access.Key = s.sub.key
	s.access.Now = s.sub.now
	s.access.Timer = at
	return at, true, s.observe(probe.OpFireTimer, true, nil, nil)
}

// bindTimers gives the operator's function its type back.
func (w *worker[In, K, Out]) bindTimers() error {
	if w.sub.timers == nil {
		return nil
	}
	w.onTimer, _ = w.sub.timers.onTimer.(func(*Context[K, Out], int64) error)
	if w.onTimer == nil {
		return errors.New("the function given to NewTimers must take the same Context as Process")
	}
	return nil
}

// fireTimers fires the timers that are due by then.
func (w *worker[In, K, Out]) fireTimers(then int64) error {
	s := w.sub
	for s.nextTimer <= then && s.timers != nil {
		if s.mustPause() {
			if err := s.pause(); err != nil {
				return err
			}
		}
		at, due, err := s.timers.popDue(then)
		if !due || err != nil {
			return err
		}
		key, err := w.keyBy.Codec.Decode(s.key)
		if err != nil {
			return s.timers.state.undecoded(err)
		}
		w.setCurrent(key, at, true)
		s.begin()
		if err := w.end(w.onTimer(&w.Context, at)); err != nil {
			return err
		}
	}
	return nil
}
