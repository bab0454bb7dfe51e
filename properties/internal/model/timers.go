package model

import (
	"fmt"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/properties/promise"
)

// Pending timers are the items of one scope, earliest first: the field is the
// encoded time followed by the key, and the stamp is the time.

const timeSize = 8

func (m *Model) timerField(at int64) []byte {
	m.scratch, _ = keyed.Int64().Append(m.scratch[:0], at) // which cannot fail
	m.scratch = append(m.scratch, m.key...)
	return m.scratch
}

func (m *Model) setTimer(at int64) {
	m.witnessIf(at < m.now, promise.TimerInPast)
	m.witnessIf(!m.addTimer(m.timerField(at), at), promise.TimerSetTwice)
}

func (m *Model) addTimer(field []byte, at int64) (added bool) {
	p, pending := m.timers.find(field, place{})
	if pending == nil {
		timer := item{field: string(field), stamp: at}
		m.timers.insert(p, timer)
		m.bytes += timer.bytes()
	}
	return pending == nil
}

func (m *Model) removeTimer(at int64) (removed bool) {
	p, pending := m.timers.find(m.timerField(at), place{})
	if pending != nil {
		m.bytes -= pending.bytes()
		m.timers.remove(p)
	}
	return pending != nil
}

func (m *Model) fireTimer(at int64) *promise.Violation {
	if !m.removeTimer(at) {
		return m.timerViolation("a timer fired that was never set, was deleted or had fired", string(m.timerField(at)), "no timer", fmt.Sprint("one at ", at))
	}
	m.Witnesses[promise.TimerFired]++
	if first := m.timers.at(place{}); first != nil && first.stamp < at {
		return m.timerViolation("a timer was passed over", first.field, fmt.Sprint("one at ", first.stamp), fmt.Sprint("one at ", at))
	}
	return nil
}

// CheckTimersFired checks that no timer is pending at or before now.
func (m *Model) CheckTimersFired(now int64) *promise.Violation {
	if first := m.timers.at(place{}); first != nil && first.stamp <= now {
		return m.timerViolation("a timer that was due has not fired", first.field, fmt.Sprint("one at ", first.stamp), "none")
	}
	return nil
}

func (m *Model) timerViolation(problem, field, expected, actual string) *promise.Violation {
	m.key = []byte(field[min(timeSize, len(field)):])
	return &promise.Violation{Promise: promise.Timers, Problem: problem, Key: m.showKey(m.key), Expected: expected, Actual: actual}
}

// auditTimers compares the stored timers, whose layout [keyed.Timers] states.
func (m *Model) auditTimers(table engines.Table, now int64, follows func(key []byte) bool) error {
	if v := m.CheckTimersFired(now); v != nil {
		return v
	}
	missing := func(pending *item) error {
		return m.timerViolation("a pending timer is not stored", pending.field, fmt.Sprint("one at ", pending.stamp), "none")
	}
	var p place
	err := engines.Walk(table, true, func(_ []byte, e *engines.Entry) error {
		pending := m.timers.at(p)
		switch {
		case len(e.Field) >= timeSize && !follows(e.Field[timeSize:]):
			return nil
		case pending == nil || pending.field > string(e.Field):
			return m.timerViolation("a timer is stored that was never set, was deleted or has fired", string(e.Field), "no timer", "one")
		case pending.field < string(e.Field):
			return missing(pending)
		}
		m.TimersAudited++
		p = m.timers.after(p)
		return nil
	})
	if pending := m.timers.at(p); err == nil && pending != nil {
		return missing(pending)
	}
	return err
}
