package campaign

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keystress/keystress/properties/promise"
)

// mostWaiting is how many of a [Waiter]'s cases run at once.
const mostWaiting = 32

// A trial is one run of a generated case.
type trial[C any] struct {
	aim     promise.Promise
	c       C
	outcome Outcome
	err     error
	took    time.Duration
}

// try runs a case and records what it shows. One that mostly waits is only started.
func (c *Campaign[C]) try(ctx context.Context, aim promise.Promise, next C) error {
	run := func() trial[C] {
		began := time.Now()
		outcome, err := c.subject.Run(ctx, next, nil)
		return trial[C]{aim, next, outcome, err, time.Since(began)}
	}
	if waiter, ok := c.subject.(Waiter[C]); !ok || !waiter.Waits(next) {
		return c.record(ctx, run())
	}
	c.waiting++
	go func() { c.waited <- run() }()
	return c.collect(ctx, mostWaiting-1)
}

// collect records the cases in the background as they end, until at most so many are left.
func (c *Campaign[C]) collect(ctx context.Context, left int) (err error) {
	for ; c.waiting > left; c.waiting-- {
		err = cmp.Or(err, c.record(ctx, <-c.waited))
	}
	return err
}

func (c *Campaign[C]) record(ctx context.Context, t trial[C]) error {
	// Being cancelled breaks no promise.
	if err := cmp.Or(context.Cause(ctx), t.err); err != nil {
		return err
	}
	c.cases++
	c.steps += int64(c.subject.Size(t.c))
	for hazard, n := range t.outcome.Witnesses {
		c.witnesses[hazard] += n
	}
	for _, v := range t.outcome.Violations {
		c.keep(&Failure[C]{Violation: v, Case: t.c, Aim: t.aim, Flaky: t.outcome.Racy})
	}
	if slices.ContainsFunc(t.outcome.Violations, isHang) {
		c.hangTime += t.took
	}
	if t.outcome.Halt != "" {
		c.halted = t.outcome.Halt
	}
	if c.settings.Progress != nil {
		c.settings.Progress(c.cases)
	}
	return nil
}
