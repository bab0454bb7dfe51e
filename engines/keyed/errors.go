package keyed

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrNoKey is wrapped by the error for keyed state that is used where no key is
// current: in a job with no key selector, in Open, Finish or Close, or through
// a loop that was kept past its record.
var ErrNoKey = errors.New("keyed state can only be used while a keyed record is handled")

// An Error says where a job failed.
type Error struct {
	// Subtask counts from 0. It is -1 for the source.
	Subtask int
	// During is what was under way, such as `record 17, key "a"` or "cleanup".
	During string
	Err    error
}

func (e *Error) Error() string {
	if e.Subtask < 0 {
		return fmt.Sprintf("source, %s: %v", e.During, e.Err)
	}
	return fmt.Sprintf("subtask %d, %s: %v", e.Subtask+1, e.During, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A PanicError is a panic in an operator, a source, a sink or a backend.
type PanicError struct {
	Value string
	Stack string
}

func (e *PanicError) Error() string { return "panic: " + e.Value }

// guard runs f and turns its panic into an error.
func guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return f()
}
