package keyed

import (
	"fmt"
	"reflect"

	"github.com/keystress/keystress/engines"
)

// A Kind is one of the five kinds of state, or timers.
type Kind string

// The kinds of state.
const (
	ValueKind       Kind = "value"
	ListKind        Kind = "list"
	MapKind         Kind = "map"
	ReducingKind    Kind = "reducing"
	AggregatingKind Kind = "aggregating"
	TimersKind      Kind = "timers"
)

func (k Kind) hasFields() bool { return k == ListKind || k == MapKind || k == TimersKind }

// A Declaration is a state that an operator has declared.
type Declaration struct {
	Name string
	Kind Kind
	TTL  TTL
	// Table is the storage behind the state, for a checker to audit. It may be
	// read from the operator's methods and hooks only, outside loops.
	Table engines.Table
	// ShowField and ShowValue turn what is stored into text for a message.
	ShowField, ShowValue func([]byte) string
}

// Show returns a function that decodes bytes and prints them for a message,
// with strings quoted. Bytes that do not decode are printed in hexadecimal.
func Show[T any](codec Codec[T]) func([]byte) string {
	return func(data []byte) string {
		v, err := codec.Decode(data)
		switch {
		case err != nil:
			return fmt.Sprintf("%d bytes that do not decode (%.40x)", len(data), data)
		case reflect.TypeFor[T]().Kind() == reflect.String:
			return fmt.Sprintf("%.80q", fmt.Sprint(v))
		default:
			quoted := fmt.Sprintf("%.200q", fmt.Sprintf("%+v", v))
			return quoted[1 : len(quoted)-1]
		}
	}
}

// An Op is something done to a state.
type Op uint8

// The ops, with the fields of [Access] that each sets. An accumulator's Add is
// an OpGet and then an OpPut.
const (
	OpGet         Op = iota // Field; Found, Value
	OpPut                   // Field, Value
	OpRemove                // Field
	OpClear                 //
	OpIsEmpty               // Found, which is false if the map is empty
	OpAppend                // Value
	OpList                  // Values
	OpLoopOpen              // Loop
	OpLoopStep              // Loop; Found, which is false at the end, Field, Value
	OpLoopClose             // Loop
	OpSweep                 // Key, Now, Unasked, Field, Value: cleanup has removed an item
	OpSpare                 // Key, Now, Field: cleanup came for an item that had been stamped since
	OpSetTimer              // Timer
	OpDeleteTimer           // Timer
	OpFireTimer             // Timer, Key, Now: what follows is for this key, as if in a record
	OpCheckpoint            // Position, and no State: the subtask has been saved as it is now
)

// An Access is an op with its answer, as encoded bytes. Only the fields that its
// op lists have a meaning, and only until the observer returns.
type Access struct {
	Op    Op
	Found bool
	// State is an index into [Subtask.Declarations].
	State int
	// Loop tells apart the loops of one record.
	Loop   int
	Field  []byte
	Value  []byte
	Values [][]byte
	// Ops that do not list Key and Now have those of the record.
	Key                  []byte
	Now, Timer, Position int64
	// Unasked is set for a sweep that nobody is waiting for.
	Unasked bool
}

// Observe has observer called for each access to the subtask's state, before
// the operator sees its answer. An error from it ends the job. Calls never
// overlap each other or the operator's methods, and must not use state.
func (s *Subtask) Observe(observer func(*Access) error) { s.observer = observer }

// Foresee has onBatch told the encoded keys of the next records, so that an
// observer can get ready for them. It is called like the observer.
func (s *Subtask) Foresee(onBatch func(keys [][]byte)) { s.onBatch = onBatch }

// Declarations returns the subtask's states, in the order of their declaration.
func (s *Subtask) Declarations() []Declaration {
	declarations := make([]Declaration, len(s.states))
	for i, state := range s.states {
		declarations[i] = state.Declaration
	}
	return declarations
}

func (s *state) observe(op Op, found bool, field, value []byte) error {
	if s.sub.observer == nil {
		return nil
	}
	return s.notify(op, found, field, value)
}

func (s *state) notify(op Op, found bool, field, value []byte) error {
	a := &s.access
	a.Op, a.Found, a.Field, a.Value = op, found, field, value
	if err := s.sub.observer(a); err != nil {
		return s.sub.fail(err)
	}
	return nil
}
