// Package campaign searches for broken promises with generated cases, on gopter.
//
// What is tested is a [Subject]: a generator, a runner and a simplifier of cases.
// A [Campaign] does the rest for every kind of subject: seeds, budgets, shards,
// shrinking, saved cases, waivers, and the result.
package campaign

import (
	"context"
	"errors"
	"iter"

	"github.com/leanovate/gopter"

	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Subject is something that is tested with cases of type C.
type Subject[C any] interface {
	// Aims returns the promises that each have a series of cases of their own, or
	// nil if one series serves all. A series with an aim ends at its first failure.
	// One without goes on, to find a failure of every name.
	Aims() []promise.Promise
	// Promises returns a row for each promise, with the hazards that it needs. They
	// may depend on what the cases so far have shown.
	Promises() []reports.Promise

	// Generate makes a case from the draw alone.
	Generate(context.Context, Draw) (C, error)
	// Run runs a case, and fails only if that cannot be done. While a failure is
	// shrunk, seeking is its first violation, and otherwise nil.
	Run(ctx context.Context, c C, seeking *verdict.Violation) (Outcome, error)
	// Simpler yields cases that are strictly simpler, the boldest first.
	Simpler(C) iter.Seq[C]
	// Size returns the number of steps in a case.
	Size(C) int

	// Encode returns the start of the name, and the contents, of a failure's file.
	Encode(*Failure[C]) (name string, data []byte, err error)
	// Load reads such a file, of this release or an earlier one.
	Load(path string) ([]Saved[C], error)
}

// ErrStuck is returned by a subject that cannot show the violation being sought
// again, as when it has hung for good. The failure then stays as it was found.
var ErrStuck = errors.New("the failure cannot be shown again")

// ErrNoMoreCases is returned by a subject's Generate to end a series.
var ErrNoMoreCases = errors.New("the series has no more cases")

// An Annotator is a [Subject] that has more to tell than verdicts.
type Annotator interface {
	// Annotate adds to a result, which has its promises already.
	Annotate(*reports.Result)
}

// A Narrator is a [Subject] whose timelines are too costly to keep for every case.
type Narrator[C any] interface {
	// Narrate runs a failure's case again, and gives its violation a timeline.
	Narrate(context.Context, *Failure[C])
}

// A Waiter is a [Subject] with cases that spend their time waiting on the real clock.
// A search runs those in the background, many at once, while it goes on with others.
type Waiter[C any] interface {
	Waits(C) bool
}

// A Draw is what one case is made from.
type Draw struct {
	// Aim is empty for a subject that has none.
	Aim promise.Promise
	// Round counts the cases of the aim in this shard, from 0.
	Round int
	// Seed follows from the campaign's seed, the aim, the round and the shard.
	Seed int64
	// GenParameters has random numbers from that seed.
	*gopter.GenParameters
}

// An Outcome is what one case has shown.
type Outcome struct {
	// Violations each have a name of their own.
	Violations []*verdict.Violation
	// Witnesses counts the hazards that occurred, by name.
	Witnesses map[string]int64
	// Racy is set if the case depends on the order of goroutines.
	Racy bool
	// Unreached, if set, names a check that the case asks for and never came to.
	Unreached string
	// Halt, if set, says why no further case can show anything.
	Halt string
}

// A Saved is a case from a file.
type Saved[C any] struct {
	Case C
	// Title, if set, tells it from the other cases in the file.
	Title string
	// Aim, if set, is the series that it stands in for when it fails.
	Aim promise.Promise
	// Tries, if above 1, is how often to run it until a violation called Shows occurs.
	Tries int
	Shows string
	// Obsolete, if set, says why the case does not apply to the subject as it is now.
	Obsolete string
}
