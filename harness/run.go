package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/properties/check"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/properties/watch"
	"github.com/keystress/keystress/reports"
)

// Run pushes load through a workload and checks it.
//
// A broken promise is a result with the verdict Fail, and no error. If the run
// cannot be carried out or ctx is done, Run returns the error, and with it a
// result for what was done, if it had begun.
func Run(ctx context.Context, config Config) (*reports.Result, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	if external := config.Backend.External; external != nil {
		return external.Run(ctx, config)
	}
	if config.StringKeys {
		return runWith(ctx, config, config.Workload.Strings)
	}
	return runWith(ctx, config, config.Workload.Ints)
}

// A run is one pass of load through a job, with keys of type K.
type run[K loadgen.Key] struct {
	Config
	operator func(workload.Settings) workload.Operator[K]
	tap      func(check.Record, *keyed.Access)
	feed     *feed[K]
	sinks    *sinks[K]
	meter    *meter
	outcome
}

// An outcome is how a job ended.
type outcome struct {
	summary keyed.Summary
	report  check.Report
	err     error
}

func runWith[K loadgen.Key](ctx context.Context, config Config, operator func(workload.Settings) workload.Operator[K]) (*reports.Result, error) {
	result := NewResult(ctx, "run", config.Load.Seed, config.Flags())
	r := &run[K]{Config: config, operator: operator}
	monitor := startMonitor(ctx)
	err := r.execute(ctx, monitor)
	peak := monitor.stop()
	if err != nil {
		return nil, err
	}
	result.Run = r.measurements()
	result.PeakMemoryBytes = peak
	r.err = errors.Join(r.err, r.meter.report(result.Run))
	r.judge(ctx, result)
	if r.CaseDir != "" && r.report.Key != nil {
		r.reduce(ctx, &result.Violations[0])
	}
	result.Seconds = time.Since(result.Started).Seconds()
	return result, r.err
}

// execute runs the job and sets the outcome. It fails if the job cannot start.
// Without a monitor it measures nothing.
func (r *run[K]) execute(ctx context.Context, monitor *monitor) (err error) {
	if r.feed, err = openFeed[K](r.Config); err != nil {
		return err
	}
	r.sinks = newSinks[K](r.Config)
	job, err := r.job().WithDefaults()
	if err != nil {
		return errors.Join(err, r.feed.close())
	}
	// A folder of the run's own can be removed even after a backend has hung.
	if job.Resources.Dir, err = scratchDir(job.Resources.Dir); err != nil {
		return errors.Join(err, r.feed.close())
	}
	defer os.RemoveAll(job.Resources.Dir)
	if monitor != nil {
		if r.meter, err = attach(&job, r.feed, r.Config, monitor); err != nil {
			return errors.Join(err, r.feed.close())
		}
		defer r.meter.abandon()
	}
	if r.Progress != nil {
		monitor.also(func() { r.Progress(r.feed.events.Load()) })
	}

	ended := make(chan outcome, 1)
	work := func() {
		o := r.runJob(ctx, job)
		o.err = errors.Join(o.err, r.feed.close())
		ended <- o
	}
	var broken *promise.Violation
	if r.Watch {
		broken = watch.Run(watch.Options{Progress: r.feed.progress}, work)
	} else {
		work()
	}
	select {
	case r.outcome = <-ended:
	default: // it has hung
	}
	// A run that stops early may leave a read of standard input behind.
	if r.report.Violation == nil && r.err == nil && !r.feed.abandoned(broken) {
		r.report.Violation = broken
	}
	return nil
}

func scratchDir(parent string) (string, error) {
	if parent != "" {
		if err := os.MkdirAll(parent, 0o777); err != nil {
			return "", fmt.Errorf("make the state folder: %w", err)
		}
	}
	dir, err := os.MkdirTemp(parent, "keystress-")
	if err != nil {
		return "", fmt.Errorf("make the state folder: %w", err)
	}
	return dir, nil
}

func (r *run[K]) job() keyed.Job[loadgen.Event[K], K, workload.Output[K]] {
	settings := workload.Settings{TTL: keyed.After(r.TTL), Gap: keyed.After(r.Gap).Millis, Values: workload.Padded(r.ValueSize)}
	job := keyed.Job[loadgen.Event[K], K, workload.Output[K]]{
		Source:      r.feed,
		KeyBy:       workload.ByKey[K](),
		Operator:    func() workload.Operator[K] { return r.operator(settings) },
		Sink:        r.sinks.open,
		Parallelism: r.Parallelism,
		KeyGroups:   r.KeyGroups,
		Backend:     r.Backend.Open,
		Resources:   r.Resources,
	}
	if !r.WallClock {
		job.Time = func(e loadgen.Event[K]) int64 { return e.Time }
	}
	return job
}

func (r *run[K]) runJob(ctx context.Context, job keyed.Job[loadgen.Event[K], K, workload.Output[K]]) (o outcome) {
	if r.NoVerify {
		o.summary, o.err = fault.Plant(r.Fault, job).Run(ctx)
		return o
	}
	checked, checker, err := check.Job(ctx, job, check.Options{
		Memory: r.CheckMemory, Drift: keyed.After(r.Drift).Millis, Seed: r.Load.Seed, Tap: r.tap,
	})
	if err != nil {
		return outcome{err: err}
	}
	o.summary, err = fault.Plant(r.Fault, checked).Run(ctx)
	o.report, o.err = checker.Report(err)
	return o
}
