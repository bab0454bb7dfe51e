package campaign

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"

	"github.com/keystress/keystress/internal/verdict"
)

const defaultShrinkBudget = 10 * time.Second

// shrinkAll takes the easiest cases first, which leave their spare time to the
// others. Nobody needs a short case of a bug that they have waived.
func (c *Campaign[C]) shrinkAll(ctx context.Context, failures []*Failure[C]) {
	failures = slices.DeleteFunc(slices.Clone(failures), func(f *Failure[C]) bool { return f.Waiver != nil })
	slices.SortStableFunc(failures, c.compareEffort)
	deadline := time.Now().Add(cmp.Or(c.settings.ShrinkBudget, defaultShrinkBudget))
	for i, f := range failures {
		shrink(ctx, c.subject, f, time.Until(deadline)/time.Duration(len(failures)-i))
	}
}

// Reduce runs a case that no campaign has generated and, if it fails, spends up to
// budget on making it simpler. It returns nil for a case that passes.
func Reduce[C any](ctx context.Context, subject Subject[C], c C, budget time.Duration) (*Failure[C], error) {
	outcome, err := subject.Run(ctx, c, nil)
	if err != nil || len(outcome.Violations) == 0 {
		return nil, err
	}
	f := &Failure[C]{Violation: outcome.Violations[0], Case: c, Original: c, Flaky: outcome.Racy}
	shrink(ctx, subject, f, budget)
	return f, nil
}

// shrink replaces a failure's case by the simplest that gopter finds in time.
func shrink[C any](ctx context.Context, subject Subject[C], f *Failure[C], budget time.Duration) {
	defer narrate(ctx, subject, f)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	s := &shrinker[C]{ctx: ctx, subject: subject, failure: f, seeking: f.Violation, tries: 1, racy: f.Flaky}
	defer s.stopCandidates()
	s.confirm()
	known := true
	holds := func(b box[C]) bool {
		// gopter starts with the case itself, whose rare interleaving might not repeat.
		fails := known || s.fails(b.c, s.tries)
		known = false
		return !fails
	}
	generate := func(*gopter.GenParameters) *gopter.GenResult {
		return gopter.NewGenResult(box[C]{f.Case}, s.candidates)
	}
	parameters := gopter.DefaultGenParameters()
	parameters.MaxShrinkCount = math.MaxInt
	prop.ForAll(holds, gopter.Gen(generate))(parameters)
	f.Flaky = s.racy || s.tries > 1
	f.ShrinkingTimedOut = ctx.Err() != nil && !s.stuck
}

type shrinker[C any] struct {
	ctx     context.Context
	subject Subject[C]
	failure *Failure[C]
	seeking *verdict.Violation
	tries   int  // for each candidate
	racy    bool // whether the failure's present case is
	stuck   bool // the subject can run no more cases
	stop    func()
}

// confirm runs the case again, and allows for more tries if it does not always fail.
func (s *shrinker[C]) confirm() {
	const confirmations, flakyTries = 2, 8
	for range confirmations {
		if !s.fails(s.failure.Case, 1) && !s.spent() {
			s.tries = flakyTries
		}
	}
}

// fails moves the failure to a candidate if that shows it too. Only a violation of
// the same name counts, so that shrinking does not slide to another bug.
func (s *shrinker[C]) fails(candidate C, tries int) bool {
	for ; tries > 0 && !s.spent(); tries-- {
		outcome, err := s.subject.Run(s.ctx, candidate, s.seeking)
		if s.ctx.Err() != nil {
			return false
		}
		s.stuck = errors.Is(err, ErrStuck)
		for _, v := range outcome.Violations {
			if err == nil && v.Name() == s.seeking.Name() {
				s.failure.Case, s.failure.Violation, s.racy = candidate, v, outcome.Racy
				return true
			}
		}
	}
	return false
}

func (s *shrinker[C]) spent() bool { return s.stuck || s.ctx.Err() != nil }

// candidates is a [gopter.Shrinker] that runs dry with the budget. gopter's own
// limit counts successes, and so does not bound the time.
func (s *shrinker[C]) candidates(value any) gopter.Shrink {
	s.stopCandidates()
	next, stop := iter.Pull(s.subject.Simpler(value.(box[C]).c))
	s.stop = stop
	return func() (any, bool) {
		if s.spent() {
			return nil, false
		}
		c, ok := next()
		return box[C]{c}, ok
	}
}

func (s *shrinker[C]) stopCandidates() {
	if s.stop != nil {
		s.stop()
	}
}

// Shorter yields copies of items that lack a run of them: long runs first, and
// later ones before earlier, since what follows a failure never matters.
func Shorter[T any](items []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for run := (len(items) + 1) / 2; run > 0; run /= 2 {
			for end := len(items); end > 0; end -= run {
				if !yield(slices.Concat(items[:max(end-run, 0)], items[end:])) {
					return
				}
			}
		}
	}
}
