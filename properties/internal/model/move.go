package model

import (
	"bytes"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
)

// MoveKeys empties the model, giving each key's state and timers to the model
// that heir names for it, or to none. The heir has the same states, and may be
// this model itself. It is called between records.
func (m *Model) MoveKeys(heir func(key []byte) *Model) {
	m.bytes, m.found = 0, nil
	for i, s := range m.states {
		old := s.scopes
		s.scopes, s.looked, s.current, s.item = newScopes(), false, nil, nil
		for sc := range old.all {
			key := sc.key.bytes()
			if to := heir(key); to != nil {
				*to.states[i].scopes.add(key, hashOf(key)) = *sc
				to.bytes += sc.totalCost()
			}
		}
	}
	timers := m.timers
	m.timers = scope{many: noItems}
	for timer := range timers.all {
		if to := heir(timer.value.bytes()); to != nil {
			to.addTimer(timer.stamp, timer.value.bytes())
		}
	}
}

func (sc *scope) totalCost() int64 {
	total := sc.cost()
	for it := range sc.all {
		total += it.cost()
	}
	return total
}

// Adopt replaces what the model holds of a state by what a table holds for the
// keys that it follows. It is called between records.
func (m *Model) Adopt(state int, table engines.Table, follows func(key []byte) bool) error {
	s := m.states[state]
	for sc := range s.scopes.all {
		m.bytes -= sc.totalCost()
	}
	s.scopes = newScopes()
	return engines.Walk(table, s.Kind == keyed.MapKind || s.Kind == keyed.ListKind, func(key []byte, e *engines.Entry) error {
		if follows(key) {
			field := e.Field
			if s.Kind != keyed.MapKind {
				field = nil
			}
			m.Begin(bytes.Clone(key), e.Stamp)
			m.insert(s, m.scope(s).end(), field, e.Value)
		}
		return nil
	})
}
