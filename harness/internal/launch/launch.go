// Package launch runs a job of any types as a run of load does: checked, with its fault, and
// perhaps observed.
package launch

import (
	"context"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/properties/fault"
)

// Options say what is put around a job. Each may be nil.
type Options struct {
	Check *check.Options
	Fault *fault.Fault
	// Observer is told of each record and each output, from all subtasks at once. It slows the job.
	Observer func(Step)
}

// An Outcome is how a job ended.
type Outcome struct {
	Summary keyed.Summary
	// Checker is nil if nothing was checked.
	Checker *check.Checker
	Report  check.Report
	Err     error
}

// Run runs a job to its end.
func Run[In, K, Out any](ctx context.Context, job keyed.Job[In, K, Out], options Options) (o Outcome) {
	if options.Observer != nil {
		job = observed(job, options.Observer)
	}
	if options.Check == nil {
		o.Summary, o.Err = fault.Plant(options.Fault, job).Run(ctx)
		return o
	}
	checked, checker, err := check.Job(ctx, job, *options.Check)
	if err != nil {
		return Outcome{Err: err}
	}
	o.Summary, err = fault.Plant(options.Fault, checked).Run(ctx)
	o.Report, o.Err = checker.Report(err)
	o.Checker = checker
	return o
}
