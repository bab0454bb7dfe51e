// Package script defines cases: short programs for keyed state, kept as JSON.
// Answers recorded from Flink, shrunk counterexamples and users' regression
// cases are all cases. docs/cases.md describes the format.
//
// [Execute] turns a step into calls, and a [Runtime] answers them.
package script

import (
	"cmp"
	"slices"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/probe"
)

// A Case is states, and steps that use them.
type Case struct {
	Name   string
	States []State
	Steps  []Step

	// Parallelism is the number of subtasks; zero means one.
	Parallelism int
	// KeyGroups is their number; zero means the default.
	KeyGroups int
	// Batch is how many records a subtask may be given, and its tables told of, at
	// once. Zero leaves it to the runtime.
	Batch int
	// Background lets cleanup and the reading of snapshots run freely. Otherwise only
	// steps start them.
	Background bool
	Cache      Cache
	// Fail, if set, is a call of the backend that is made to fail.
	Fail *Failure
}

// A State is one that a case declares.
type State struct {
	// Name is how steps refer to it.
	Name string
	// Alias, if set, is the name that the runtime is given, and may be any bytes.
	Alias *string
	Kind  probe.Kind
	TTL   keyed.TTL
	// Size, if set, is the length of stored values, which is otherwise a few bytes.
	Size int
	// Pad makes stored values longer, each by its own number of bytes up to Pad.
	Pad int
}

// A Cache is how many bytes a backend may cache. Backends without a store ignore it.
type Cache int64

// The caches that have names.
const (
	LargeCache Cache = 0        // the backend's own choice
	TinyCache  Cache = 32 << 10 // a few pages
	NoCache    Cache = engines.NoCache
)

// A Failure is the Number-th call, from 1, of a method of the backend's tables.
type Failure struct {
	Method string `json:"method"`
	Number int    `json:"number"`
}

// Methods are those that a [Failure] can name.
var Methods = []string{"get", "put", "delete", "first", "next", "due", "refile", "flush"}

// A Step is one record or, in a loop's body, a part of one.
type Step struct {
	// At and Key are the record's. A step in a body has neither.
	At  int64
	Key string
	// Keys, if it has a Count, makes the step a record for each of many keys.
	Keys Keys

	Op Op
	// State is an index into the case's states.
	State  int
	Field  string
	Value  int64
	Values []int64
	// Count is the number of entries or elements of a Fill. It repeats another op that
	// takes a field for so many. Fields numbers them, after Field.
	Count  int
	Fields Series
	// Parallelism is for Rescale.
	Parallelism int
	// Times repeats the op within its record, with Value one higher each time.
	Times int

	// Each, Body and Limit are for Entries. Limit, if positive, ends the loop
	// after that many entries.
	Each  Each
	Body  []Step
	Limit int
	// In a body, After is the entry, from 1, after which the step runs; zero
	// means after each. Current gives it that entry's field.
	After   int
	Current bool

	// Want is the answer, as compact JSON with sorted members. Empty means any.
	Want string
}

// An Op is what a step does.
type Op string

// The ops on a state.
const (
	Get      Op = "get"
	Set      Op = "set"
	Add      Op = "add"
	AddAll   Op = "add-all"
	Clear    Op = "clear"
	Contains Op = "contains"
	Put      Op = "put"
	Remove   Op = "remove"
	IsEmpty  Op = "is-empty"
	Entries  Op = "entries"
	Fill     Op = "fill"
	// SetTimer and DeleteTimer take the time as their value. Get on the timers
	// gives the clock at each firing for the key so far.
	SetTimer    Op = "set-timer"
	DeleteTimer Op = "delete-timer"
)

// The ops on the subtask of the step's key.
const (
	// Tick only moves the clock.
	Tick Op = "tick"
	// Sweep removes everything that has expired.
	Sweep Op = "sweep"
	// FindExpired and DeleteFound are the two halves of one pass of the cleaner.
	FindExpired Op = "find-expired"
	DeleteFound Op = "delete-found"
	// Flush writes the backend's cache to its store and empties it.
	Flush Op = "flush"
	// Lag stands still while the other subtasks run ahead: see [Case.Horizon].
	Lag Op = "lag"
)

// The ops on the whole job: see [Case.Segments]. They cannot be in a loop's body.
const (
	Checkpoint Op = "checkpoint"
	Restore    Op = "restore"
	// Rescale is Restore at another parallelism.
	Rescale Op = "rescale"
)

// OnState reports whether the op names a state.
func (op Op) OnState() bool { return !slices.Contains(statelessOps, op) }

var statelessOps = []Op{Tick, Sweep, FindExpired, DeleteFound, Flush, Lag, Checkpoint, Restore, Rescale}

func (op Op) onJob() bool { return op == Checkpoint || op == Restore || op == Rescale }

// Ops returns the ops on a kind of state.
func Ops(kind probe.Kind) []Op {
	switch kind {
	case probe.ValueKind:
		return []Op{Get, Set, Clear}
	case probe.ListKind:
		return []Op{Get, Add, AddAll, Set, Clear, Fill}
	case probe.MapKind:
		return []Op{Get, Contains, Put, Remove, IsEmpty, Entries, Clear, Fill}
	case probe.ReducingKind, probe.AggregatingKind:
		return []Op{Get, Add, Clear}
	case probe.TimersKind:
		return []Op{Get, SetTimer, DeleteTimer}
	default:
		return nil
	}
}

// An Each is what a loop does with each entry, before the steps of its body.
type Each string

// The stock loop bodies.
const (
	// EachGet loops over the fields, and reports what get gives for each.
	EachGet Each = "get"
	// EachIncrement puts each value back, plus one.
	EachIncrement Each = "increment"
	// EachRemoveOdd removes each entry whose value is odd.
	EachRemoveOdd Each = "remove-odd"
)

// Groups returns the number of key groups.
func (c *Case) Groups() int { return cmp.Or(c.KeyGroups, keygroup.Default) }

// Group returns a key's key group.
func (c *Case) Group(key string) int { return keygroup.Of(keyed.HashString(key), c.Groups()) }

// Size counts the case's steps, those in loop bodies included.
func (c *Case) Size() int { return size(c.Steps) }

func size(steps []Step) int {
	n := len(steps)
	for i := range steps {
		n += size(steps[i].Body)
	}
	return n
}

// What a step needs besides its op and state.

func takesField(kind probe.Kind, op Op) bool {
	return kind == probe.MapKind && (op == Get || op == Contains || op == Put || op == Remove)
}

func takesCount(kind probe.Kind, op Op) bool { return op == Fill || takesField(kind, op) }

func takesValues(kind probe.Kind, op Op) bool {
	return kind == probe.ListKind && (op == Set || op == AddAll)
}

func takesValue(kind probe.Kind, op Op) bool {
	return op == Put || op == Add || op == SetTimer || op == DeleteTimer || op == Set && kind == probe.ValueKind
}
