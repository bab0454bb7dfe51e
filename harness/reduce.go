package harness

import (
	"context"
	"strings"
	"time"

	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/harness/internal/recorder"
	"github.com/keystress/keystress/properties/check"
	"github.com/keystress/keystress/reports"
)

const (
	recordBudget = 30 * time.Second
	shrinkBudget = 10 * time.Second
)

// reduce tries to turn a failure under load into a small case. Recording every
// run would slow them all, so it runs the load again, up to the failure.
func (r *run[K]) reduce(ctx context.Context, v *reports.Violation) {
	target := r.Backend.target(r.Resources.Dir, r.Fault)
	for _, c := range r.record(ctx) {
		if failure, _ := target.Shrink(ctx, c, shrinkBudget); failure != nil {
			v.Timeline, v.Flaky = failure.Timeline, failure.Flaky
			saveCase(v, failure, r.CaseDir, r.Backend, r.Fault)
			return
		}
	}
	addDetail(v, "The failure could not be reduced to a case. \"keystress verify\" may find one.")
}

func (r *run[K]) record(ctx context.Context) []*script.Case {
	if r.Trace != nil && r.Trace.Once {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recordBudget)
	defer cancel()
	tape := recorder.New(r.report)
	again := r.again(r.report.Position+1, check.Options{Tap: tape.Tap, TapOnly: true})
	if err := again.execute(ctx, nil); err != nil || again.summary.Records == nil {
		return nil
	}
	return tape.Cases()
}

func addDetail(v *reports.Violation, line string) {
	v.Detail = strings.TrimSpace(v.Detail + "\n\n" + line)
}
