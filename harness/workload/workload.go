// Package workload holds the operators that load is run through, and makes one of your own job.
package workload

import (
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/userjob"
	"github.com/keystress/keystress/loadgen"
)

// A Workload is an operator on generated or recorded events.
type Workload struct {
	Name  string
	About string
	// Fields is how many fields a key has in generated load, unless told
	// otherwise. With 0, an event's field is its key.
	Fields int64
	// TTL is that of the workload's state, unless told otherwise.
	TTL time.Duration
	// Gap is how long a key must be idle for its timer to fire, unless told otherwise.
	Gap time.Duration

	// Ints and Strings make the operator for each type of key. They are usually
	// two instances of one generic function.
	Ints    func(Settings) Operator[int64]
	Strings func(Settings) Operator[string]
	// Job takes their place in a workload from [FromJob].
	Job userjob.Job
	// Format turns an output into a line, without its end.
	Format func(key string, output Output[string]) string
	// FormatDecimals, if set, takes its place for a trace whose values have decimal
	// places. An event's value counts the last of those: with 2, it is 1999 for 19.99.
	FormatDecimals func(key string, output Output[string], places int) string
}

// Settings are what a run tells its operators.
type Settings struct {
	TTL keyed.TTL
	Gap int64 // in milliseconds
	// Values encodes a number in as many bytes as the run asks of values.
	Values keyed.Codec[int64]
}

// An Output is a few fields with their values. It stays numbers unless it is
// printed, and its sink keeps no reference, so an operator can reuse its memory.
type Output[K loadgen.Key] = []keyed.Entry[K, int64]

// An Operator handles events whose keys and fields are of type K.
type Operator[K loadgen.Key] = keyed.Operator[loadgen.Event[K], K, Output[K]]

// A Context is what an [Operator] gets with each event.
type Context[K loadgen.Key] = keyed.Context[K, Output[K]]

// Stock returns the built-in workloads.
func Stock() []Workload {
	return []Workload{Count, Pairs, Totals, Tally, Clicks, ClicksEntries, Visits, Mixed}
}

// An emitter builds outputs in memory that it reuses.
type emitter[K loadgen.Key] struct {
	output Output[K]

	_ [64]byte // keeps another subtask's operator off this cache line
}

func newEmitter[K loadgen.Key]() emitter[K] {
	return emitter[K]{output: make(Output[K], 0, 8)} // whole cache lines
}

func (e *emitter[K]) add(field K, value int64) {
	e.output = append(e.output, keyed.Entry[K, int64]{Field: field, Value: value})
}

func (e *emitter[K]) emit(c *Context[K]) {
	c.Emit(e.output)
	e.output = e.output[:0]
}
