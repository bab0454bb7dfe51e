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
	return func(yield func(Entry[F, V], error) bool) { m.loop(record, yield) }
}

// Fields is like Entries, but does not decode the values.
func (m *Map[F, V]) Fields() iter.Seq2[F, error] {
	record := m.state.sub.record
	return func(yield func(F, error) bool) { m.loopFields(record, yield) }
}

// loop runs a loop that was asked for during record.
func (m *Map[F, V]) loop(record int64, yield func(Entry[F, V], error) bool) {
	l := m.state.openLoop(record)
	defer l.close()
	for l.step() {
		field, err := m.fields.Decode(l.field)
		if err != nil {
			l.err = m.state.undecoded(err)
			break
		}
		value, err := m.values.Decode(l.value)
		if err != nil {
			l.err = m.state.undecoded(err)
			break
		}
		if !yield(Entry[F, V]{field, value}, nil) {
			return
		}
	}
	if l.err != nil {
		yield(Entry[F, V]{}, l.err)
	}
}

func (m *Map[F, V]) loopFields(record int64, yield func(F, error) bool) {
	l := m.state.openLoop(record)
	defer l.close()
	for l.step() {
		field, err := m.fields.Decode(l.field)
		if err != nil {
			l.err = m.state.undecoded(err)
		} else if !yield(field, nil) {
			return
		}
	}
	if l.err != nil {
		yield(*new(F), l.err)
	}
}

var errLoopKept = fmt.Errorf("a loop was kept past its record: %w", ErrNoKey)

// A mapLoop is the untyped half of a loop.
type mapLoop struct {
	cursor
	value  []byte // at the cursor's field
	record int64
	number int
	err    error
}

func (s *state) openLoop(record int64) mapLoop {
	if record != s.sub.record || record == 0 {
		return mapLoop{err: s.outside(record)}
	}
	s.loops++
	l := mapLoop{cursor: s.openCursor(), record: record, number: s.loops}
	l.observe(OpLoopOpen, false)
	return l
}

func (s *state) outside(record int64) error {
	if record == 0 {
		return s.halt(ErrNoKey)
	}
	return s.halt(errLoopKept)
}

// step moves to the next visible entry, unless the loop has ended or failed.
func (l *mapLoop) step() (found bool) {
	s := l.state
	switch {
	case l.err != nil:
	case l.record != s.sub.record:
		l.err = s.outside(l.record)
	case s.sub.mustPause():
		l.err = s.sub.pause()
	}
	for !found && l.err == nil {
		if found, l.err = l.next(); !found {
			break
		}
		if l.value = s.entry.Value; !s.plain(s.entry.Stamp) {
			l.value, found, l.err = s.reach(l.field, s.entry.Item)
		}
	}
	if l.err == nil {
		l.observe(OpLoopStep, found)
	}
	return found && l.err == nil
}

func (l *mapLoop) observe(op Op, found bool) {
	if l.state.sub.observer != nil {
		l.notify(op, found)
	}
}

func (l *mapLoop) notify(op Op, found bool) {
	l.state.access.Loop = l.number
	l.err = l.state.notify(op, found, l.field, l.value)
}

func (l *mapLoop) close() {
	if l.record != 0 && l.record == l.state.sub.record {
		l.observe(OpLoopClose, false) // an error has already failed the job
		l.cursor.close()
	}
}
