package campaign

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Failure is a violation with a case that shows it.
type Failure[C any] struct {
	Violation *verdict.Violation
	// Case is the simplest found, and Original the one that it was shrunk from.
	Case, Original C
	// Aim is that of the series which found it. The promise broken may be another.
	Aim promise.Promise
	// Flaky is set if Case does not fail every time.
	Flaky bool
	// ShrinkingTimedOut is set if simpler cases were left untried.
	ShrinkingTimedOut bool
	// Seen counts the cases that showed it, and After is how long the first took to come.
	Seen  int
	After time.Duration
	// Waiver is the one that excuses it, if any.
	Waiver *Waiver
	// File is where the case is saved, and Replay the command that runs it from there.
	File, Replay string
}

// Report returns the failure as a result holds it.
func (f *Failure[C]) Report() reports.Violation {
	v := f.Violation.Report()
	v.Flaky, v.Seen, v.FoundSeconds = f.Flaky, f.Seen, f.After.Seconds()
	v.ShrinkingTimedOut = f.ShrinkingTimedOut
	v.CaseFile, v.Replay = f.File, f.Replay
	if f.Waiver != nil {
		v.Waiver = f.Waiver.String()
	}
	return v
}

// Failures returns one failure for each aim and name, in the order of their finding.
func (c *Campaign[C]) Failures() []*Failure[C] { return slices.Clone(c.failures) }

// keep records a failure. Of those with one aim and name it keeps a saved case, or
// else the one that will shrink best.
func (c *Campaign[C]) keep(f *Failure[C]) {
	f.Original = f.Case
	f.Seen = 1
	f.After = time.Since(c.began)
	f.Waiver = c.settings.Waivers.covering(f.Violation.Name())
	i := slices.IndexFunc(c.failures, func(known *Failure[C]) bool {
		return known.Aim == f.Aim && known.Violation.Name() == f.Violation.Name()
	})
	if i < 0 {
		c.failures = append(c.failures, f)
		return
	}
	known := c.failures[i]
	known.Seen++
	if known.File == "" && c.compareEffort(f, known) < 0 {
		f.Seen, f.After = known.Seen, known.After
		c.failures[i] = f
	}
}

// compareEffort orders failures by how hard they are to shrink. One that fails only
// now and then is the hardest, whatever its size.
func (c *Campaign[C]) compareEffort(a, b *Failure[C]) int {
	switch {
	case a.Flaky == b.Flaky:
		return cmp.Compare(c.subject.Size(a.Case), c.subject.Size(b.Case))
	case a.Flaky:
		return 1
	}
	return -1
}

func narrate[C any](ctx context.Context, subject Subject[C], f *Failure[C]) {
	if narrator, ok := subject.(Narrator[C]); ok {
		narrator.Narrate(ctx, f)
	}
}
