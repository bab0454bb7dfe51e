package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

func (r *run[K]) measurements() *reports.Run {
	m := &reports.Run{
		LoadSeconds:     r.Summary.Elapsed.Seconds(),
		SubtaskEvents:   r.Summary.Records,
		State:           reports.State(r.Summary.Usage),
		CheckedKeyShare: r.Report.KeyShare,
		SpilledKeyShare: r.Report.SpilledShare,
	}
	if r.Summary.Records == nil {
		return m // the job never ran, or has hung and still owns the rest
	}
	for _, n := range r.Summary.Records {
		m.Events += n
	}
	m.EventsPerSecond = float64(m.Events) / max(m.LoadSeconds, 1e-9)
	r.feed.Describe(m)
	if r.Workload.Job != nil && !r.JobLoad().Retime {
		m.Input = cmp.Or(m.Input, "keys from the load flags") + "; times from the job's generator, at " +
			display.Count(r.EventRate) + " events/s unless --event-rate is given"
	}
	digest, outputs := r.sinks.Total()
	m.Outputs = outputs
	if r.Err == nil && r.feed.Ended() && m.Events == r.feed.Events() && !r.WallClock {
		m.Digest = fmt.Sprintf("%016x", digest)
	}
	return m
}

// judge gives the result its verdict, and the verdict of each promise.
func (r *run[K]) judge(ctx context.Context, result *reports.Result) {
	if v := r.Report.Violation; v != nil {
		r.Err = nil
		result.Violations = []reports.Violation{v.Report()}
	}
	if !r.NoVerify {
		result.Promises = r.promises()
		result.Witnesses = r.Report.Witnesses.Witnesses()
	}
	verdict.Judge(result, verdict.Doubts{
		Incomplete:  r.whyIncomplete(result.Events),
		Unwitnessed: r.whyUnwitnessed(),
		Unchecked:   r.NoVerify,
	})
	if r.Err != nil {
		r.Err = r.explain(r.Err)
		verdict.Abort(ctx, result, r.Err)
	}
	result.Repeat = r.repeat()
}

func (r *run[K]) whyUnwitnessed() string {
	const advice = "nothing expired; shorten --ttl or lengthen the input"
	if r.Workload.Job != nil && r.EventRate > 0 {
		return "nothing expired; lower --event-rate or lengthen the input"
	}
	// A job that has hung still owns the feed.
	if r.Summary.Records != nil && r.feed.MayLackUnit() {
		return advice + ", or give --time-unit if its times are not milliseconds"
	}
	return advice
}

func (r *run[K]) whyIncomplete(events int64) string {
	counts := &r.Report.Witnesses
	// Of all violations, only drift lets the run go on to its end.
	stopped := r.Report.Violation != nil && r.Report.Violation.Promise != promise.SurvivesDrift
	switch {
	case stopped || r.Err != nil:
		return "the run did not reach its end"
	case events == 0:
		return "there were no events"
	case r.NoVerify:
		return ""
	case r.feed.Doubt() != "":
		return r.feed.Doubt()
	case r.Report.KeyShare == 0:
		return "the model had no room to follow any key to the end; raise --check-memory"
	case r.Report.KeyShare < 1 && !r.CheckSample:
		return "one key's state is too large for the model; raise --check-memory, or accept that with --check-sample"
	case counts[hazard.Read]+counts[hazard.ItemAudited] == 0:
		return "no state was read or left to audit, so nothing was checked"
	}
	return ""
}

// repeat returns a command for the same events, which can be run as things now are.
func (r *run[K]) repeat() string {
	same := r.Config
	if r.Duration > 0 && r.feed.Events() > 0 {
		same.Duration = 0
		same.Load.Events = r.feed.Position()
	}
	// The folder has moved on, unless the restore was what failed.
	if v := r.Report.Violation; v == nil || v.Promise != promise.Checkpoints {
		same.Checkpoints = settings.Checkpoints{}
	}
	return same.Flags().Command("run")
}

// promises returns the rows of a checked run. A load need not meet every hazard,
// but one on state with a TTL must see something expire.
func (r *run[K]) promises() []reports.Promise {
	rows := r.rows(promise.ModelAgreement, promise.Isolation, promise.TTLVisibility, promise.Loops,
		promise.CleanupSafe, promise.CleanupComplete, promise.Delivery)
	if r.Report.Timers {
		rows = append(rows, r.rows(promise.Timers)...)
	}
	if r.Checkpoints.Resume {
		rows = append(rows, r.rows(promise.Checkpoints)...)
	}
	if r.Drift > 0 {
		rows = append(rows, r.rows(promise.SurvivesDrift)...)
	}
	rows = append(rows, verdict.Row(promise.NoPanic))
	if r.Watch {
		rows = append(rows, verdict.Row(promise.NoHang), verdict.Row(promise.NoLeak), watch.RaceRow())
	}
	return rows
}

func (r *run[K]) rows(promises ...promise.Promise) []reports.Promise {
	var rows []reports.Promise
	for _, p := range promises {
		hazards := hazard.UnderLoad(p)
		row := verdict.Row(p, hazard.Describe(hazards...)...)
		for i, h := range hazards {
			row.Hazards[i].Optional = h != hazard.Expiry || !r.Report.Expires
		}
		rows = append(rows, row)
	}
	return rows
}

// explain adds the way out to an error that has one.
func (r *run[K]) explain(err error) error {
	if errors.Is(err, engines.ErrOutOfMemory) {
		return fmt.Errorf("%w; raise --memory, or keep the state on disk with --backend pebble", err)
	}
	if closed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(closed, syscall.EPIPE) {
		return closed // which subtask noticed is of no interest
	}
	return err
}
