package runner

import (
	"context"
	"strings"
	"time"

	"github.com/keystress/keystress/harness/internal/recorder"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/reports"
)

const (
	recordBudget = 30 * time.Second
	shrinkBudget = 10 * time.Second
)

// reduce tries to turn a failure under load into a small case. Recording every
// run would slow them all, so it runs the load again, up to the failure.
func (r *run[K]) reduce(ctx context.Context, v *reports.Violation) {
	target := suite.Target{Backend: r.Backend, Fault: r.Fault, CaseDir: r.CaseDir}
	subject := target.Subject(r.Resources.Dir)
	for _, c := range r.record(ctx) {
		f, _ := campaign.Reduce(ctx, subject, c, shrinkBudget)
		if f == nil {
			continue
		}
		// The violation stays the run's own, which names its event and key.
		f.Violation.Detail = v.Detail
		target.Save(f)
		v.Detail = f.Violation.Detail
		v.Timeline = f.Violation.Timeline
		v.Setup = f.Violation.Setup
		v.Setup = append(v.Setup, "keys, fields, values and times that are simpler than the run's")
		v.Flaky, v.ShrinkingTimedOut = f.Flaky, f.ShrinkingTimedOut
		v.CaseFile = f.File
		v.Replay = f.Replay
		return
	}
	const advice = `The failure could not be reduced to a case. "keystress verify" may find one.`
	v.Detail = strings.TrimSpace(v.Detail + "\n\n" + advice)
}

func (r *run[K]) record(ctx context.Context) []*script.Case {
	if r.Trace != nil && r.Trace.Once {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recordBudget)
	defer cancel()
	recording := recorder.New(r.Report)
	again := r.again(r.Report.Position+1, check.Options{Tap: recording.Tap, TapOnly: true})
	if err := again.execute(ctx, nil); err != nil || again.Summary.Records == nil {
		return nil
	}
	return recording.Cases()
}
