package runner

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/keystress/keystress/engines/checkpoint"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/properties/fault"
)

// runOnRuntime runs a job for each segment, on a fresh backend. Each takes over
// the checkpoint of the one before, and its checker what was known at that point.
func (r *caseRun) runOnRuntime(ctx context.Context) (total check.Report, _ error) {
	options := check.Options{NoForcedSweeps: !r.c.Background}
	if r.recorder != nil {
		options.Tap = r.recorder.tap
	}
	store := new(checkpoint.Memory)
	segments := r.c.Segments()
	for i, segment := range segments {
		job := r.c.Job(segment, r.injector.wrap(r.Backend), r.handle)
		job.Resources.Dir = r.Dir
		job.Checkpoints.Store = store
		if options.From != nil {
			job.Restore = bytes.NewReader(store.Latest())
			r.recorder.restore(segments[i-1], segment)
		}
		r.lostFrom = segment.Saved
		options.Until = int64(segment.Saved)
		checked, checker, err := check.Job(ctx, job, options)
		if err != nil {
			return total, err
		}
		checked = fault.Plant(r.Fault, checked)
		checked.Backend = r.strictly(checked.Backend)
		_, err = checked.Run(ctx)
		report, err := checker.Report(err)
		if v := report.Violation; v != nil && strings.HasPrefix(v.Where, "event ") {
			v.Where = r.where(int(max(report.Position, 0)))
		}
		if err != nil || report.Violation != nil {
			return report, err
		}
		r.retireTables()
		total.Witnesses.Add(&report.Witnesses)
		options.From = checker.Snapshot()
	}
	return total, nil
}

// handleLost runs a step that a restore will undo. It is checked when it is run again.
func (r *caseRun) handleLost(step *script.Step, call script.Caller) error {
	recorded := func(c script.Call) (script.Answer, error) { return r.recorder.call(step, 0, c, call) }
	err := script.Execute(r.c, step, recorded, nil)
	if _, wrong := errors.AsType[*script.WrongAnswer](err); wrong {
		return nil
	}
	return err
}
