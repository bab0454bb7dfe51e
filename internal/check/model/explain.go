package model

import (
	"bytes"
	"fmt"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

const absent = "absent"

// violation returns a violation at the record's key.
func (m *Model) violation(
	broken promise.Promise, problem string, s *state, field []byte, expected, actual string,
) *verdict.Violation {
	v := &verdict.Violation{
		Promise: broken, Problem: problem, Expected: expected, Actual: actual,
		State: display.Quote(s.Name), Declared: display.Declared(s.Kind, s.TTL.Millis), Key: m.showKey(m.key),
	}
	if s.Kind == probe.MapKind && field != nil {
		v.Field = s.ShowField(field)
	}
	return v
}

// visibility returns the promise that an item's going missing breaks.
func (s *state) visibility() promise.Promise {
	if s.TTL.Millis > 0 {
		return promise.TTLVisibility
	}
	return promise.ModelAgreement
}

// describe says what a read of an item should give, and why.
func (m *Model) describe(s *state, it *item) string {
	switch {
	case it == nil:
		return absent
	case s.TTL.Millis == 0:
		return s.showValue(it.value.bytes())
	case s.expired(it.stamp, m.now):
		return fmt.Sprintf("absent (%s, stamped at %d, expired at %d)",
			s.showValue(it.value.bytes()), it.stamp, s.deadline(it.stamp))
	default:
		return fmt.Sprintf("%s (stamped at %d, live until %d)",
			s.showValue(it.value.bytes()), it.stamp, s.deadline(it.stamp))
	}
}

// wrongValue explains an answer that is not the item's value. If just one other
// key or state holds that answer, it has very likely leaked from there.
func (m *Model) wrongValue(s *state, it *item, a *probe.Access) *verdict.Violation {
	problem := "a read gave the wrong value"
	if it == nil {
		problem = "a read gave a value that was never written or is gone"
	}
	v := m.violation(promise.ModelAgreement, problem, s, a.Field, m.describe(s, it), s.showValue(a.Value))
	var holders []string
	for _, other := range m.states {
		for c := range other.byKey.all {
			if other == s && c.key.is(m.key) {
				continue
			}
			if _, held := c.find(a.Field, position{}); held != nil && held.holds(a.Value) {
				holders = append(holders, m.describeHolder(c.key.bytes(), other, s))
				if len(holders) > 1 {
					return v
				}
			}
		}
	}
	if len(holders) == 1 {
		v.Promise = promise.Isolation
		v.Problem = "a read gave the value of " + holders[0]
	}
	return v
}

func (m *Model) describeHolder(key []byte, holder, read *state) string {
	if holder == read {
		return "key " + m.showKey(key)
	}
	return fmt.Sprintf("key %s in another state, %s (%s)",
		m.showKey(key), display.Quote(holder.Name), display.Declared(holder.Kind, holder.TTL.Millis))
}

func (m *Model) wrongSweep(s *state, it *item, a *probe.Access) *verdict.Violation {
	m.Begin(bytes.Clone(a.Key), a.Now)
	if it == nil {
		return m.violation(promise.ModelAgreement, "cleanup found an item that was never written or is gone",
			s, a.Field, absent, s.showValue(a.Value))
	}
	return m.violation(promise.CleanupSafe, "cleanup removed a live item",
		s, a.Field, m.describe(s, it), fmt.Sprintf("removed at %d", a.Now))
}
