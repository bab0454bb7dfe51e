package model

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/properties/promise"
)

// Audit reads a state's table, which has just had a full sweep at now, behind
// the runtime's back. Nothing expired may be left, and the keys that the model
// follows must hold just what it says. It is called between records, and
// returns a [*promise.Violation] or the table's error.
func (m *Model) Audit(ctx context.Context, state int, table engines.Table, now int64, follows func(key []byte) bool) (err error) {
	if m.states[state].Kind == keyed.TimersKind {
		return m.auditTimers(table, now, follows)
	}
	a := audit{Model: m, state: m.states[state], table: table, met: make([]bool, rowAt(len(m.states[state].scopes.chunks), 0))}
	keysErr := table.Keys(func(key []byte) bool {
		a.keyCopy = append(a.keyCopy[:0], key...)
		m.Begin(a.keyCopy, now)
		if err = context.Cause(ctx); err == nil {
			err = a.checkKey(follows(key))
		}
		return err == nil
	})
	if err != nil || keysErr != nil {
		return cmp.Or(err, keysErr)
	}
	for sc, row := range a.state.scopes.all {
		if !a.met[row] {
			m.Begin(sc.key.bytes(), now)
			if err := a.missingFrom(sc, place{}); err != nil {
				return err
			}
		}
	}
	return a.checkIndex(now)
}

type audit struct {
	*Model
	state          *state
	table          engines.Table
	met            []bool // by the row of a scope
	keyCopy, after []byte
	entry          engines.Entry
}

func (a *audit) checkKey(followed bool) error {
	s, p := a.state, place{}
	sc, slot := s.scopes.find(a.key, a.hash)
	if row := s.scopes.slots[slot].row; sc != nil {
		if a.met[row] {
			return a.violation(promise.ModelAgreement, "the backend lists a key twice", s, nil, "", "")
		}
		a.met[row] = true
	}
	found, err := a.first()
	if !found && err == nil && sc == nil {
		return a.violation(promise.CleanupComplete, "an emptied container is still stored", s, nil, "no trace of the key", "a key with no items")
	}
	for ; found && err == nil; found, err = a.next() {
		if s.expired(a.entry.Stamp, a.now) {
			return a.violation(promise.CleanupComplete, "an expired item is left after a full sweep", s, a.entry.Field,
				absent, fmt.Sprintf("%s, expired at %d", s.ShowValue(a.entry.Value), s.deadline(a.entry.Stamp)))
		}
		if followed {
			p = a.nextLive(sc, p)
			if v := a.compare(sc.at(p)); v != nil {
				return v
			}
			p = sc.after(p)
		}
	}
	if err != nil {
		return err
	}
	return a.missingFrom(sc, p)
}

func (a *audit) first() (found bool, err error) {
	if kind := a.state.Kind; kind == keyed.MapKind || kind == keyed.ListKind {
		return a.table.First(a.key, &a.entry)
	}
	a.entry.Item, found, err = a.table.Get(a.key, nil)
	return found, err
}

func (a *audit) next() (bool, error) {
	if kind := a.state.Kind; kind != keyed.MapKind && kind != keyed.ListKind {
		return false, nil
	}
	a.after = append(a.after[:0], a.entry.Field...)
	found, err := a.table.Next(a.key, a.after, &a.entry)
	if found && bytes.Compare(a.entry.Field, a.after) <= 0 {
		return false, a.violation(promise.Loops, "the backend repeated an entry or went backwards", a.state, a.entry.Field, "", "")
	}
	return found, err
}

// nextLive skips what has expired in the model, which may vanish unannounced.
func (a *audit) nextLive(sc *scope, p place) place {
	for sc.at(p) != nil && a.state.expired(sc.at(p).stamp, a.now) {
		p = sc.after(p)
	}
	return p
}

// compare checks the stored entry against the item that the model has next.
func (a *audit) compare(it *item) *promise.Violation {
	s, e := a.state, &a.entry
	a.Witnesses[promise.ItemAudited]++
	switch isMap := s.Kind == keyed.MapKind; {
	case it != nil && isMap && it.field.before(e.Field):
		return a.missing(it)
	case it == nil || isMap && !it.field.is(e.Field):
		return a.violation(promise.ModelAgreement, "an item is stored that was never written or is gone", s, e.Field, absent, s.ShowValue(e.Value))
	case !it.value.is(e.Value):
		return a.violation(promise.ModelAgreement, "an item is stored with the wrong value", s, e.Field, a.describe(s, it), s.ShowValue(e.Value))
	case s.TTL.Millis > 0 && it.stamp != e.Stamp:
		return a.violation(promise.TTLVisibility, "an item is stored with the wrong stamp", s, e.Field, a.describe(s, it), fmt.Sprint("stamped at ", e.Stamp))
	}
	return nil
}

func (a *audit) missingFrom(sc *scope, p place) error {
	if it := sc.at(a.nextLive(sc, p)); it != nil {
		return a.missing(it)
	}
	return nil
}

func (a *audit) missing(it *item) *promise.Violation {
	return a.violation(promise.ModelAgreement, "a live item is not stored", a.state, it.field.bytes(), a.describe(a.state, it), absent)
}

// checkIndex looks for hints that the sweep should have dealt with.
func (a *audit) checkIndex(now int64) (err error) {
	s := a.state
	if s.TTL.Millis == 0 {
		return nil
	}
	dueErr := a.table.Due(now, func(h engines.Hint) bool {
		if s.expired(h.Stamp, now) {
			a.Begin(bytes.Clone(h.Key), now)
			err = a.violation(promise.CleanupComplete, "an index entry that is due is left after a full sweep", s, h.Field, "none", fmt.Sprint("one stamped at ", h.Stamp))
		}
		return err == nil
	})
	return cmp.Or(err, dueErr)
}
