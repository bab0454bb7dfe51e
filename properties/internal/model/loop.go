package model

import (
	"fmt"
	"slices"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/properties/promise"
)

// A loop is an open loop over the record's map in a state.
type loop struct {
	state   *state
	number  int
	started bool
	last    string // the field that it gave last
}

func (m *Model) looping(s *state) bool {
	for i := range m.loops {
		if m.loops[i].state == s {
			return true
		}
	}
	return false
}

func (m *Model) loopIndex(s *state, number int) int {
	i := len(m.loops) - 1
	for m.loops[i].state != s || m.loops[i].number != number {
		i--
	}
	return i
}

func (m *Model) openLoop(s *state, number int) {
	m.witnessIf(m.looping(s), promise.NestedLoop)
	m.witnessIf(m.Drift > 0 && s.TTL.Millis > 0, promise.DriftChecked)
	m.loops = append(m.loops, loop{state: s, number: number})
}

func (m *Model) closeLoop(s *state, number int) {
	i := m.loopIndex(s, number)
	m.loops = slices.Delete(m.loops, i, i+1)
}

// step checks that a loop has given the next visible entry, or rightly ended.
// The entries that it passes over must have expired, and are now gone.
func (m *Model) step(s *state, a *keyed.Access) *promise.Violation {
	l := &m.loops[m.loopIndex(s, a.Loop)]
	sc, p := m.scope(s), place{}
	if l.started {
		if a.Found && string(a.Field) <= l.last {
			return m.violation(promise.Loops, "a loop repeated an entry or went backwards", s, a.Field,
				"a field after "+s.ShowField([]byte(l.last)), s.ShowField(a.Field))
		}
		p = sc.firstAfter(l.last, s.finger)
	}
	it := sc.at(p)
	for ; it != nil && (!a.Found || it.field < string(a.Field)); it = sc.at(p) {
		if !m.meet(s, it) {
			return m.skipped(s, it, a)
		}
		p = m.remove(s, m.key, sc, p)
	}
	if !a.Found {
		return nil
	}
	if it == nil || it.field != string(a.Field) {
		v := m.wrongValue(s, nil, a)
		if v.Promise != promise.Isolation {
			v.Promise, v.Problem = promise.Loops, "a loop gave an entry that the map does not hold"
		}
		return v
	}
	m.Witnesses[promise.LoopStep]++
	l.started, l.last, s.finger = true, it.field, p
	return m.read(s, it, a)
}

func (m *Model) skipped(s *state, it *item, a *keyed.Access) *promise.Violation {
	if !a.Found {
		return m.violation(promise.Loops, "a loop ended before a live entry", s, []byte(it.field), m.describe(s, it), "the end of the loop")
	}
	return m.violation(promise.Loops, "a loop skipped a live entry", s, []byte(it.field), m.describe(s, it), "field "+s.ShowField(a.Field))
}

// SweepWouldHitLoop reports whether a sweep now would delete from the map that
// a loop of the given state has open. It looks at the first few entries only.
func (m *Model) SweepWouldHitLoop(state int) bool {
	s, looks := m.states[state], 256
	for it := range m.scope(s).all {
		if s.expired(it.stamp, m.now) {
			return true
		}
		if looks--; looks == 0 {
			break
		}
	}
	return false
}

// checkDrift notes a get that would race with its entry's expiry on Flink, where
// the loop's check and the get each read the clock.
func (m *Model) checkDrift(s *state, it *item) {
	if it == nil || s.TTL.Millis == 0 || s.expired(it.stamp, m.now) || !m.looping(s) {
		return
	}
	if left := uint64(s.deadline(it.stamp) - m.now); left <= uint64(m.Drift) {
		m.AtRisk(m.violation(promise.SurvivesDrift, "an entry read inside a loop over its map expires within the drift", s,
			[]byte(it.field), fmt.Sprintf("more than %d ms to live", m.Drift), fmt.Sprintf("%d ms", left)))
	}
}
