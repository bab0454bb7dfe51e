// Package search looks for a counterexample with gopter and shrinks it. The
// checks of backends, operators and stores differ only in their kind of case.
package search

import (
	"context"
	"encoding/binary"
	"iter"
	"math"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/properties/promise"
)

// A Property is a way to make, run and simplify cases of type C.
type Property[C any] struct {
	// Generate makes a case from the parameters' random numbers alone.
	Generate func(*gopter.GenParameters) C
	// Run returns the promise that a case breaks, or nil.
	Run func(C) *promise.Violation
	// Simpler yields cases that are strictly simpler, the boldest first.
	Simpler func(C) iter.Seq[C]
	// ShrinkBudget bounds the time that shrinking takes.
	ShrinkBudget time.Duration
}

// A Counterexample is the simplest case found that breaks a promise.
type Counterexample[C any] struct {
	Case      C
	Violation *promise.Violation
	// Flaky is set if the case does not fail every time.
	Flaky bool
}

// Seed derives the seed of one case. gopter repeats a run only with the same
// number of cases, so each case gets a run of its own.
func Seed(campaign uint64, property string, index int) int64 {
	return int64(xxh3.HashSeed(binary.LittleEndian.AppendUint64([]byte(property), uint64(index)), campaign))
}

// Check runs the case that seed gives and, if it fails, shrinks it until nothing
// simpler breaks the same promise, the budget is spent, or ctx is done.
func (p Property[C]) Check(ctx context.Context, seed int64) *Counterexample[C] {
	s := shrinking[C]{Property: p, ctx: ctx, tries: 1}
	defer s.stopCandidates()
	generator := func(parameters *gopter.GenParameters) *gopter.GenResult {
		return gopter.NewGenResult(box[C]{p.Generate(parameters)}, s.shrinker)
	}
	parameters := gopter.DefaultGenParameters().CloneWithSeed(seed)
	parameters.MaxShrinkCount = math.MaxInt
	if result := prop.ForAll(s.holds, gopter.Gen(generator))(parameters); result.Error != nil {
		// gopter has caught a panic of the check itself, which must not pass.
		return &Counterexample[C]{Violation: &promise.Violation{
			Promise: promise.NoPanic, Problem: result.Error.Error(), Detail: string(result.ErrorStack),
		}}
	}
	return s.found
}

// A box keeps gopter from printing every case that it handles.
type box[C any] struct{ c C }

func (box[C]) String() string { return "" }

type shrinking[C any] struct {
	Property[C]
	ctx      context.Context
	found    *Counterexample[C]
	deadline time.Time
	tries    int // for each candidate
	stop     func()
}

// holds is the condition that gopter checks, first of the case and then of each candidate.
func (s *shrinking[C]) holds(b box[C]) bool {
	if s.found != nil {
		return !s.stillFails(b.c, s.tries)
	}
	violation := s.Run(b.c)
	if violation == nil {
		return true
	}
	const confirmations, flakyTries = 2, 8
	s.found, s.deadline = &Counterexample[C]{Case: b.c, Violation: violation}, time.Now().Add(s.ShrinkBudget)
	if violation.Promise == promise.NoRace {
		s.deadline = time.Time{} // the detector reports each race once, so it cannot recur
	}
	for i := 0; i < confirmations && !s.spent(); i++ {
		if !s.stillFails(b.c, 1) {
			s.found.Flaky, s.tries = true, flakyTries
		}
	}
	return false
}

// stillFails accepts only the promise first broken, so that shrinking does not
// slide to another bug.
func (s *shrinking[C]) stillFails(c C, tries int) bool {
	for ; tries > 0 && !s.spent(); tries-- {
		if v := s.Run(c); v != nil && v.Promise == s.found.Violation.Promise {
			s.found.Case, s.found.Violation = c, v
			return true
		}
	}
	return false
}

func (s *shrinking[C]) spent() bool { return s.ctx.Err() != nil || !time.Now().Before(s.deadline) }

// shrinker is a gopter.Shrinker that runs dry with the budget, which gopter's
// own limit, a count of successes, does not bound.
func (s *shrinking[C]) shrinker(value any) gopter.Shrink {
	s.stopCandidates()
	next, stop := iter.Pull(s.Simpler(value.(box[C]).c))
	s.stop = stop
	return func() (any, bool) {
		if s.spent() {
			return nil, false
		}
		c, ok := next()
		return box[C]{c}, ok
	}
}

func (s *shrinking[C]) stopCandidates() {
	if s.stop != nil {
		s.stop()
	}
}
