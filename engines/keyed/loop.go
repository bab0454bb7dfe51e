package keyed

import (
	"fmt"
	"iter"
)

// An Entry is a field of a map with its value.
type Entry[F, V any] struct {
	Field F
	Value V
}

// Entries loops over the current key's map, in the order of its encoded fields.
//
// The loop is live: each step gives the next visible entry after the last one
// given, as it is now. Its body may read, change and clear the map, and start
// other loops; cleanup may run between steps. An error is the loop's last step.
func (m *Map[F, V]) Entries() iter.Seq2[Entry[F, V], error] {
	record := m.state.sub.record
	return func(yield func(Entry[F, V], error) bool) {
		err := m.loop(record, func(field F, data []byte) (bool, error) {
			value, err := decode(m.state, m.values, data)
			return err == nil && yield(Entry[F, V]{field, value}, nil), err
		})
		if err != nil {
			yield(Entry[F, V]{}, err)
		}
	}
}

// Fields is like Entries, but does not decode the values.
func (m *Map[F, V]) Fields() iter.Seq2[F, error] {
	record := m.state.sub.record
	return func(yield func(F, error) bool) {
		err := m.loop(record, func(field F, _ []byte) (bool, error) { return yield(field, nil), nil })
		if err != nil {
			var none F
			yield(none, err)
		}
	}
}

// loop runs a loop that was asked for during record. It returns no error once
// body has asked to stop, since nothing may be yielded after that.
func (m *Map[F, V]) loop(record int64, body func(F, []byte) (more bool, err error)) error {
	s := m.state
	if err := s.within(record); err != nil {
		return err
	}
	m.loops++
	l := mapLoop{s.openCursor(), record, m.loops}
	defer l.close()
	if err := l.observe(OpLoopOpen, false, nil); err != nil {
		return err
	}
	for {
		value, found, err := l.step()
		if !found {
			return err
		}
		field, err := decode(s, m.fields, l.field)
		if err != nil {
			return err
		}
		if more, err := body(field, value); !more {
			return err
		}
	}
}

var errLoopKept = fmt.Errorf("a loop was kept past its record: %w", ErrNoKey)

// within fails unless record is the one in hand.
func (s *state) within(record int64) error {
	if record == s.sub.record && record != 0 {
		return nil
	}
	if record == 0 {
		return s.fail(ErrNoKey)
	}
	return s.fail(errLoopKept)
}

type mapLoop struct {
	cursor
	record int64
	number int
}

// step moves to the next visible entry, whose value it returns.
func (l *mapLoop) step() (value []byte, found bool, err error) {
	s := l.state
	if err := s.within(l.record); err != nil {
		return nil, false, err
	}
	if err := s.sub.pause(); err != nil {
		return nil, false, err
	}
	for visible := false; !visible; {
		if found, err = l.next(); !found {
			break
		}
		if value, visible = s.entry.Value, true; s.TTL.Millis > 0 {
			if value, visible, err = s.reach(l.field, s.entry.Item); err != nil {
				break
			}
		}
	}
	if err == nil {
		err = l.observe(OpLoopStep, found, value)
	}
	return value, found && err == nil, err
}

func (l *mapLoop) observe(op Op, found bool, value []byte) error {
	l.state.access.Loop = l.number
	return l.state.observe(op, found, l.field, value)
}

func (l *mapLoop) close() {
	if l.record == l.state.sub.record {
		_ = l.observe(OpLoopClose, false, nil) // an error has already failed the job
		l.cursor.close()
	}
}
