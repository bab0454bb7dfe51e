package backend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend/runner"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Deviations are how an external runtime departs from the contract. The zero value is none.
type Deviations struct {
	// Adapt, if set, turns a generated case into one that the Subject can run.
	Adapt       func(*script.Case) *script.Case
	Differences []Difference
}

// A Difference is a known departure from the contract.
//
// It excuses a violation only if it explains it, and the case then passes once it
// has been rewritten to avoid the difference. So no other can hide behind it.
type Difference struct {
	Name, About string

	// Explains reports whether a violation, in the step with an index, is what the
	// difference brings about. It is nil if no case can meet the difference.
	Explains func(c *script.Case, step int, v *verdict.Violation) bool
	// Avoid returns a copy of a case that cannot meet it, with as many steps.
	Avoid func(*script.Case) *script.Case

	// Example has wants that follow the contract. When it is run On its runtime,
	// Shows is the text of the error that it ends with.
	Example *script.Case
	On      script.Runtime
	Shows   string
}

// Witness returns the name under which a result counts the cases that have met the difference.
func (d Difference) Witness() string { return "known-difference-" + d.Name }

// play runs the example, checking only its wants, and returns what it ends with.
func (d Difference) play(ctx context.Context) error {
	return d.On.Run(ctx, d.Example, func(record script.Record, call script.Caller) error {
		return record.Execute(d.Example, call, nil)
	})
}

// Reproduce checks that the example shows exactly what it is known to.
func (d Difference) Reproduce(ctx context.Context) reports.Check {
	start, shown := time.Now(), "agreement with the contract"
	if err := d.play(ctx); err != nil {
		shown = err.Error()
	}
	check := reports.Check{
		Name: "known difference " + d.Name, Verdict: reports.Pass, Note: d.About,
		Seconds: time.Since(start).Seconds(), Steps: d.Example.Size(),
	}
	if shown != d.Shows {
		check.Verdict, check.Note = reports.Fail, fmt.Sprintf("its case shows %.300q, and is known to show %q",
			shown, d.Shows)
	}
	return check
}

func (d Deviations) adapt(c *script.Case) *script.Case {
	if d.Adapt == nil {
		return c
	}
	return d.Adapt(c)
}

// run is [runner.Run] that gets past known differences. It names those that the
// case has met.
func (d Deviations) run(
	ctx context.Context, c *script.Case, options runner.Options,
) (outcome runner.Outcome, met []string, err error) {
	if len(d.Differences) == 0 {
		outcome, err = runner.Run(ctx, c, options)
		return outcome, nil, err
	}
	tracker := &stepTracker{Runtime: options.External}
	options.External = tracker
	for {
		outcome, err = runner.Run(ctx, c, options)
		if err != nil || outcome.Violation == nil || outcome.Violation.Promise == promise.NoHang {
			return outcome, met, err
		}
		i := slices.IndexFunc(d.Differences, func(known Difference) bool {
			return known.Explains != nil && !slices.Contains(met, known.Name) &&
				known.Explains(c, tracker.step, outcome.Violation)
		})
		if i < 0 {
			return outcome, nil, nil
		}
		c, met = d.Differences[i].Avoid(c), append(met, d.Differences[i].Name)
	}
}

// A stepTracker records the latest step of a runtime that handles one at a time.
type stepTracker struct {
	script.Runtime
	step int
}

func (b *stepTracker) Run(ctx context.Context, c *script.Case, handle script.Handler) error {
	return b.Runtime.Run(ctx, c, func(record script.Record, call script.Caller) error {
		b.step = record.Step
		return handle(record, call)
	})
}
