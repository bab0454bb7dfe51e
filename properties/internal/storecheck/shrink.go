package storecheck

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/leanovate/gopter"

	"github.com/keystress/keystress/properties/internal/search"
	"github.com/keystress/keystress/properties/internal/storecheck/scenario"
	"github.com/keystress/keystress/properties/promise"
)

// shrinkAll takes the cheapest cases first, which leave their spare time to the
// others. Nobody needs a short case of a bug that they have waived.
func (c Campaign) shrinkAll(ctx context.Context, report *Report) {
	failures := slices.DeleteFunc(report.Failures(), func(f *Failure) bool { return c.Waivers.For(f.Name()) != nil })
	slices.SortStableFunc(failures, func(a, b *Failure) int { return cmp.Compare(a.Case.Cost(), b.Case.Cost()) })
	deadline := time.Now().Add(c.ShrinkBudget)
	for i, failure := range failures {
		c.shrink(ctx, failure, time.Until(deadline)/time.Duration(len(failures)-i))
	}
}

// shrink replaces a failure's case with the simplest that shows a finding of the same name.
func (c Campaign) shrink(ctx context.Context, failure *Failure, budget time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	// The first run is the one that the search has made already, which a rare
	// interleaving might not repeat.
	known := true
	found := search.Property[scenario.Case]{
		Generate: func(*gopter.GenParameters) scenario.Case { return failure.Case },
		Run: func(candidate scenario.Case) *promise.Violation {
			if !known && !c.showsAgain(ctx, failure, candidate) {
				return nil
			}
			known = false
			return &promise.Violation{Promise: failure.Promise}
		},
		Simpler:      scenario.Simpler,
		ShrinkBudget: budget,
	}.Check(ctx, 0)
	failure.Flaky = found.Flaky && ctx.Err() == nil || failure.Case.Concurrent()
}

// showsAgain moves the failure to a candidate if that shows it too.
func (c Campaign) showsAgain(ctx context.Context, failure *Failure, candidate scenario.Case) bool {
	result, err := c.Execute(ctx, candidate)
	for _, finding := range result.Findings {
		if err == nil && finding.Name() == failure.Name() {
			failure.Finding, failure.Case = finding, candidate
			return true
		}
	}
	return false
}
