package probe

import (
	"fmt"
	"reflect"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/display"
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

// HasFields reports whether a key can hold several items.
func (k Kind) HasFields() bool { return k == ListKind || k == MapKind || k == TimersKind }

// TimersName is the name of the state that holds a subtask's timers.
const TimersName = "keystress.timers"

// A TTL has the fields of keyed.TTL, to and from which it converts.
type TTL struct {
	Millis        int64
	OnRead        bool
	ReturnExpired bool
}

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

// Activity is what an operator has done to a state so far.
type Activity struct {
	// Writes counts the items that it wrote or stamped, or the timers that it set.
	Writes int64
	// Delay is the farthest ahead of the clock that it set a timer, in milliseconds.
	Delay int64
	// Alignment is positive if timers mostly keep their time while the clock moves, as the
	// ends of windows do.
	Alignment int64
}

// Show returns a function that decodes bytes and prints them for a message,
// with strings quoted. Bytes that do not decode are printed in hexadecimal.
func Show[T any](codec interface{ Decode([]byte) (T, error) }) func([]byte) string {
	return func(data []byte) string {
		v, err := codec.Decode(data)
		switch {
		case err != nil:
			return fmt.Sprintf("bytes that do not decode: %s", display.Quote(data))
		case reflect.TypeFor[T]().Kind() == reflect.String:
			return display.Quote(fmt.Sprint(v))
		default:
			return display.Shorten(display.Value(v), 200)
		}
	}
}
