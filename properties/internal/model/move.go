package model

import (
	"bytes"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
)

// MoveKeys empties the model, giving each key's state and timers to the model
// that heir names for it, or to none. The heir has the same states, and may be
// this model itself. It is called between records.
func (m *Model) MoveKeys(heir func(key string) *Model) {
	m.bytes = 0
	for i, s := range m.states {
		scopes := s.scopes
		s.scopes, s.looked = map[string]*scope{}, false // a map does not shrink
		for key, sc := range scopes {
			if to := heir(key); to != nil {
				to.states[i].scopes[key], sc.audited = sc, 0
				to.bytes += sc.bytes(key)
			}
		}
	}
	timers := m.timers
	m.timers = m.newScope()
	for timer := range timers.all {
		if to := heir(timer.field[timeSize:]); to != nil {
			to.addTimer([]byte(timer.field), timer.stamp)
		}
	}
}

func (sc *scope) bytes(key string) int64 {
	total := scopeOverhead + int64(len(key))
	for it := range sc.all {
		total += it.bytes()
	}
	return total
}

// Adopt replaces what the model holds of a state by what a table holds for the
// keys that it follows. It is called between records.
func (m *Model) Adopt(state int, table engines.Table, follows func(key []byte) bool) error {
	s := m.states[state]
	for key, sc := range s.scopes {
		m.bytes -= sc.bytes(key)
	}
	clear(s.scopes)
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
