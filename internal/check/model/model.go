// Package model is the reference model that checks running jobs. It is told of each
// access with the answer that was given, and says whether the rules of keyed state
// allow that answer. Where they allow two, it remembers which it got. It shares no
// logic with the runtime.
//
// It sees every access of a job under load, so it is written for speed and not to be
// read: it has its own hash table, its own sorted container, and shortcuts for common
// reads. To learn the rules, read [github.com/keystress/keystress/internal/check/model/naive],
// which states them on Go's maps and slices. The tests hold this package to that one,
// so a change of the rules is made there first.
package model

import (
	"math"

	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/verdict"
)

// A Model follows the state of a set of keys. It is not safe for concurrent use.
type Model struct {
	Witnesses hazard.Counts
	// TimersAudited counts the stored timers that audits have compared.
	TimersAudited int64

	// If Drift is positive, AtRisk is told of each read, inside a loop over the
	// same map, of an entry that expires within that many milliseconds.
	Drift  int64
	AtRisk func(*verdict.Violation)

	showKey func([]byte) string
	states  []*state
	timers  container // see timers.go
	bytes   int64
	free    freeList
	summary Summary
	keyCopy []byte

	// For Prefetch.
	records int // since its last call
	hashes  []uint32
	found   []*container

	// The current record.
	key   []byte
	hash  uint32
	now   int64
	loops []loop

	_ [64]byte // keeps another subtask's model off this cache line
}

// A state is what one declared state holds for every key.
type state struct {
	probe.Declaration
	hasFields bool
	// plainAge is the age below which a read of an item needs no further thought: the
	// item is live for over a millisecond more, and the read does not stamp it.
	plainAge uint64
	byKey    keyTable
	lookups  int // since Prefetch
	version  int // changes when an item is added or removed, since that moves the others

	lookedUp bool       // whether the record's key has been looked up
	current  *container // what that found
	itemAt   position   // the position in current of the item used last
	item     *item      // the item at itemAt; nil if there is none, or it may have moved

	_ [64]byte // keeps another subtask's state off this cache line
}

// New returns a model of empty states, whose tables it does not use.
func New(states []probe.Declaration, showKey func([]byte) string) *Model {
	m := &Model{showKey: showKey, timers: container{many: noItems}, loops: make([]loop, 0, 2)}
	for _, declaration := range states {
		s := &state{
			Declaration: declaration,
			hasFields:   declaration.Kind == probe.MapKind,
			byKey:       newKeyTable(),
		}
		if !s.TTL.OnRead {
			s.plainAge = uint64(s.TTL.Millis - 1) // the greatest there is, without a TTL
		}
		m.states = append(m.states, s)
	}
	return m
}

// Begin starts a record. The model refers to key until the next one.
func (m *Model) Begin(key []byte, now int64) {
	m.key = key
	m.hash = hashOf(key)
	m.now = now
	m.loops = m.loops[:0]
	m.records++
	for _, s := range m.states {
		s.lookedUp = false
	}
}

// Prefetch gets ready for records with some keys. It changes no answer.
func (m *Model) Prefetch(keys [][]byte) {
	const worthwhile = 4096 // keys; fewer are in the processor's cache anyway
	m.hashes = m.hashes[:0]
	for _, s := range m.states {
		if s.byKey.count > worthwhile && 2*s.lookups >= m.records {
			for _, key := range keys[len(m.hashes):] {
				m.hashes = append(m.hashes, hashOf(key))
			}
			m.found = s.byKey.prefetch(m.hashes, m.found[:0])
		}
		s.lookups = 0
	}
	m.records = 0
}

// Key returns the key that the model is at: after a violation, the one concerned.
func (m *Model) Key() []byte { return m.key }

// Check applies an access, and returns what it violates, if anything.
func (m *Model) Check(a *probe.Access) *verdict.Violation {
	s := m.states[a.State]
	switch a.Op {
	case probe.OpGet:
		it := m.find(s, a.Field)
		if m.Drift > 0 {
			m.checkDrift(s, it)
		}
		m.Witnesses[hazard.Read]++
		if it != nil && s.isPlainHit(it, a, m.now) {
			return nil
		}
		return m.read(s, it, a)
	case probe.OpPut:
		m.put(s, a)
	case probe.OpRemove:
		m.removeField(s, a.Field)
	case probe.OpClear:
		m.clear(s)
	case probe.OpIsEmpty:
		return m.isEmpty(s, a)
	case probe.OpAppend:
		m.insert(s, m.container(s).end(), nil, a.Value)
	case probe.OpList:
		return m.list(s, a.Values)
	case probe.OpLoopOpen:
		m.openLoop(s, a.Loop)
	case probe.OpLoopStep:
		return m.step(s, a)
	case probe.OpLoopClose:
		m.closeLoop(s, a.Loop)
	case probe.OpSweep:
		return m.sweep(s, a)
	case probe.OpSpare:
		m.Witnesses[hazard.SweepSparedRewritten]++
	case probe.OpSetTimer:
		m.setTimer(a.Timer)
	case probe.OpDeleteTimer:
		m.witnessIf(m.removeTimer(a.Timer), hazard.TimerDeleted)
	case probe.OpFireTimer:
		return m.fireTimer(a.Timer)
	}
	return nil
}

// CheckPresence is Check for a get or a loop's step whose value was not seen.
func (m *Model) CheckPresence(a *probe.Access) *verdict.Violation {
	if it := m.find(m.states[a.State], a.Field); it != nil {
		a.Value = it.value.bytes()
	}
	return m.Check(a)
}

// Expired yields the items of the record's key that have expired after a time, and by the record's.
func (m *Model) Expired(after int64, yield func(state int, field string, deadline int64)) {
	for i, s := range m.states {
		for it := range m.container(s).all {
			if s.expired(it.stamp, m.now) && !s.expired(it.stamp, after) {
				yield(i, string(it.field.bytes()), s.deadline(it.stamp))
			}
		}
	}
}

// deadline returns the first instant at which an item is expired.
func (s *state) deadline(stamp int64) int64 {
	if stamp > math.MaxInt64-s.TTL.Millis {
		return math.MaxInt64
	}
	return stamp + s.TTL.Millis
}

func (s *state) expired(stamp, now int64) bool {
	return s.TTL.Millis > 0 && s.deadline(stamp) <= now
}

// container returns what a state holds for the record's key, which may be nil.
func (m *Model) container(s *state) *container {
	if !s.lookedUp {
		m.lookUp(s)
	}
	return s.current
}

func (m *Model) lookUp(s *state) {
	s.current, _ = s.byKey.find(m.key, m.hash)
	s.lookedUp = true
	s.itemAt = position{}
	s.item = nil
	s.lookups++
}

// What a key and an item cost in memory besides their bytes, roughly.
const (
	containerOverhead = 64
	itemOverhead      = 64
)

func (c *container) cost() int64 { return containerOverhead + c.key.cost() }
func (it *item) cost() int64     { return itemOverhead + it.field.cost() + it.value.cost() }

// Bytes estimates the model's memory.
func (m *Model) Bytes() int64 { return m.bytes }

// insert adds an item, stamped now, for the record's key.
func (m *Model) insert(s *state, at position, field, value []byte) {
	if m.container(s) == nil {
		s.current = s.byKey.add(m.key, m.hash)
		m.bytes += s.current.cost()
	}
	it := item{field: newSmallBytes(field), value: newSmallBytes(m.storedForm(value)), stamp: m.now}
	m.bytes += it.cost()
	s.version++
	s.item = nil
	s.current.insert(at, it, &m.free)
}

// remove drops an item of the record's key, and returns the position of the one after it.
func (m *Model) remove(s *state, at position) position {
	return m.removeFrom(s, s.current, at, m.key, m.hash)
}

func (m *Model) removeFrom(s *state, c *container, at position, key []byte, hash uint32) position {
	m.bytes -= c.at(at).cost()
	s.version++
	s.item = nil
	at = c.remove(at, &m.free)
	if c.empty() {
		m.bytes -= c.cost()
		s.byKey.remove(key, hash)
		if c == s.current {
			s.current = nil
		}
	}
	return at
}
