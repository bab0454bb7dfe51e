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
	// Kept this small to be inlined, or each loop would allocate.
	return func(yield func(Entry[F, V], error) bool) { m.loop(record, true, yield) }
}

// Fields is like Entries, but does not decode the values.
func (m *Map[F, V]) Fields() iter.Seq2[F, error] {
	record := m.state.sub.record
	return func(yield func(F, error) bool) { m.loopFields(record, yield) }
}

func (m *Map[F, V]) loopFields(record int64, yield func(F, error) bool) {
	m.loop(record, false, func(e Entry[F, V], err error) bool { return yield(e.Field, err) })
}

// loop runs a loop that was asked for during record.
func (m *Map[F, V]) loop(record int64, values bool, yield func(Entry[F, V], error) bool) {
	s := m.state
	m.loops++
	l := mapLoop{record: record, number: m.loops}
	err := s.within(record)
	if err == nil {
		l.cursor = s.openCursor()
		defer l.close()
		err = l.observe(OpLoopOpen, false, nil)
	}
	for err == nil {
		var entry Entry[F, V]
		var value []byte
		var found bool
		if value, found, err = l.step(); !found {
			break
		}
		if entry.Field, err = decode(s, m.fields, l.field); err == nil && values {
			entry.Value, err = decode(s, m.values, value)
		}
		if err == nil && !yield(entry, nil) {
			return
		}
	}
	if err != nil {
		yield(Entry[F, V]{}, err)
	}
}

var errLoopKept = fmt.Errorf("a loop was kept past its record: %w", ErrNoKey)

// within fails unless record is the one in hand.
func (s *state) within(record int64) error {
	if record == s.sub.record && record != 0 {
		return nil
	}
	return s.outside(record)
}

func (s *state) outside(record int64) error {
	if record == 0 {
		return s.halt(ErrNoKey)
	}
	return s.halt(errLoopKept)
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
		if value, visible = s.entry.Value, true; !s.plain(s.entry.Stamp) {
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
