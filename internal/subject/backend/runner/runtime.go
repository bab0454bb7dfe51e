package runner

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/checkpoint"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/hazard"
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
		r.segment = segment
		r.pace = newPace(r)
		options.Until = r.c.Position(segment.Saved)
		checked, checker, err := check.Job(ctx, job, options)
		if err != nil {
			return total, err
		}
		checked = fault.Plant(r.Fault, checked)
		var usage engines.Usage
		checked.Backend = r.strictly(lastUsage(checked.Backend, &usage))
		_, err = checked.Run(ctx)
		report, err := checker.Report(err)
		if v := report.Violation; v != nil && strings.HasPrefix(v.Where, "event ") {
			record := r.c.RecordAt(max(report.Position, 0))
			v.Where = where(record.Step, r.c.At(record))
		}
		// Only the last job has an audit at its end.
		if err == nil && report.Violation == nil && segment.Saved == 0 {
			report.Violation = r.checkUsage(usage)
		}
		if err != nil || report.Violation != nil {
			return report, err
		}
		count(&r.witnesses, hazard.HugeRestore, report.Witnesses[hazard.ItemRestored] >= 500_000)
		r.retireTables()
		total.Witnesses.Add(&report.Witnesses)
		options.From = checker.Snapshot()
	}
	return total, nil
}

// handleLost runs a record that a restore will undo. It is checked when it is run again.
func (r *caseRun) handleLost(record script.Record, call script.Caller) error {
	recorded := func(c script.Call) (script.Answer, error) { return r.recorder.call(record, 0, c, call) }
	err := record.Execute(r.c, recorded, nil)
	if _, wrong := errors.AsType[*script.WrongAnswer](err); wrong {
		return nil
	}
	return err
}
