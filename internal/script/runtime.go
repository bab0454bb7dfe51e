package script

import "context"

// A Runtime is an implementation of keyed state that cases can be run on, other than
// package keyed, for which there is [Case.Job].
type Runtime interface {
	// Run declares the case's states, empty, and calls handle for each of its
	// records, with the record's key current and the clock at its time. Records
	// of different keys may be handled at once. Run stops at the first error.
	Run(ctx context.Context, c *Case, handle Handler) error
}

// A Handler handles a record, by making calls.
type Handler func(Record, Caller) error

// A Caller carries out a call within the current record.
type Caller func(Call) (Answer, error)

// A Call is one use of a state's methods. Its Op is that of a step, except that
// Fill and AddAll become Put and Add, and Entries becomes the ops below.
type Call struct {
	Op    Op
	State int
	Field string
	// Values are those written. Only a list takes more or less than one.
	Values []int64
}

// The calls that make up a loop. Next and CloseLoop go to the innermost one open.
const (
	OpenEntries Op = "open-entries"
	OpenFields  Op = "open-fields"
	Next        Op = "next"
	CloseLoop   Op = "close-loop"
)

// An Answer is what a call gives.
//
//	Get of a list   Values
//	other Get       Found, Value; Count too for an aggregating state
//	Add of a fold   the same, of what the reduce or aggregate function was given
//	Contains        Found
//	IsEmpty         Found, which is false if the map is empty
//	Next            Found, Field; Value too after OpenEntries
type Answer struct {
	Found bool
	Field string
	// An aggregating state gives its accumulator: a sum in Value, and a Count.
	Value, Count int64
	Values       []int64
}
