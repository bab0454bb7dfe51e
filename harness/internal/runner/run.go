// Package runner joins a feed, a workload, a backend and the checker into a run, and judges it.
package runner

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness/internal/feed"
	"github.com/keystress/keystress/harness/internal/launch"
	"github.com/keystress/keystress/harness/internal/measure"
	"github.com/keystress/keystress/harness/internal/output"
	"github.com/keystress/keystress/harness/internal/progress"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/internal/sizing"
	"github.com/keystress/keystress/harness/internal/userjob"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/scratch"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Run does the work of harness.Run.
func Run(ctx context.Context, config settings.Config) (*reports.Result, error) {
	return RunWithHooks(ctx, config, NoHooks{})
}

// RunWithHooks is like [Run], and calls hooks on the way.
func RunWithHooks(ctx context.Context, config settings.Config, hooks Hooks) (*reports.Result, error) {
	config, err := settings.WithDefaults(config)
	if err != nil {
		return nil, err
	}
	if config.FindRate {
		return sizing.FindRate(ctx, config, Run)
	}
	result, err := runOnce(ctx, config, hooks)
	if result != nil {
		sizing.Apply(result, config)
	}
	return result, err
}

func runOnce(ctx context.Context, config settings.Config, hooks Hooks) (*reports.Result, error) {
	switch {
	case config.Backend.External != nil:
		return runExternal(ctx, config)
	case config.StringKeys:
		return newRun(config, config.Workload.Strings, hooks).result(ctx)
	default:
		return newRun(config, config.Workload.Ints, hooks).result(ctx)
	}
}

// runExternal first refuses a job that keystress's own runtime would, such as one
// with more subtasks than key groups.
func runExternal(ctx context.Context, config settings.Config) (*reports.Result, error) {
	job := newRun(config, config.Workload.Ints, NoHooks{}).job()
	job.Backend = memory.Open // it is never run
	if _, err := job.WithDefaults(); err != nil {
		return nil, err
	}
	return config.Backend.External.Run(ctx, config)
}

type loadJob[K loadgen.Key] = keyed.Job[loadgen.Event[K], K, workload.Output[K]]

// A run is one pass of load through a job, with keys of type K.
type run[K loadgen.Key] struct {
	settings.Config
	operator func(workload.Settings) workload.Operator[K]
	hooks    Hooks
	// checking holds the checker's options that the configuration does not give.
	checking check.Options
	// mark, if set, is where a trace must come to, as it did for the checkpoint that is resumed.
	mark *feed.Mark
	// patience is that of [watch.Options]. Only tests shorten it.
	patience time.Duration

	feed   *feed.Feed[K]
	sinks  *output.Sinks[K]
	meter  *measure.Meter
	folder *checkpointFolder // nil without checkpoints
	launch.Outcome
}

func newRun[K loadgen.Key](
	config settings.Config, operator func(workload.Settings) workload.Operator[K], hooks Hooks,
) *run[K] {
	return &run[K]{Config: config, operator: operator, hooks: hooks, checking: check.Options{Tap: hooks.Tap()}}
}

func (r *run[K]) result(ctx context.Context) (*reports.Result, error) {
	result := settings.NewResult(ctx, "run", r.Load.Seed, r.Flags())
	monitor := measure.StartMonitor(ctx)
	err := r.execute(ctx, monitor)
	peak := monitor.Stop()
	if err != nil {
		return nil, err
	}
	result.Run = r.measurements()
	result.PeakMemoryBytes = peak
	result.Checkpoints = r.folder.report()
	r.Err = errors.Join(r.Err, r.meter.Report(result.Run))
	r.judge(ctx, result)
	if r.Summary.Records != nil { // or the job may still own the feed
		r.feed.Caution(result)
	}
	if r.CaseDir != "" && r.Report.Key != nil && r.Report.Violation.Promise != promise.Checkpoints {
		r.reduce(ctx, &result.Violations[0])
	}
	result.Seconds = time.Since(result.Started).Seconds()
	return result, r.Err
}

// execute runs the job and sets the outcome. It fails if the job cannot start.
// Without a monitor it measures nothing.
func (r *run[K]) execute(ctx context.Context, monitor *measure.Monitor) (err error) {
	r.feed, err = feed.Open[K](r.Config, r.mark)
	if err != nil {
		return err
	}
	defer func() {
		// A job that has started closes the feed itself, and may still use it if it hangs.
		if err != nil {
			err = errors.Join(err, r.feed.Close())
		}
	}()
	r.feed.BeforeRead = r.hooks.BeforeRead
	tracker := progress.NewTracker()
	if r.Watch && r.Print != nil {
		r.Print = tracker.Writer(r.Print)
	}
	r.sinks = output.NewSinks[K](r.Config, r.feed.Decimals)
	job, err := r.job().WithDefaults()
	if err != nil {
		return err
	}
	if r.Watch {
		job.Backend = tracker.Backend(job.Backend)
	}
	// A folder of the run's own can be removed even after a backend has hung.
	dir, err := scratch.Make(job.Resources.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	job.Resources.Dir = dir.Path
	if r.Checkpoints.Dir != "" {
		r.folder, err = openFolder(r.Checkpoints, r.hooks)
		if err != nil {
			return err
		}
		defer r.folder.close()
		if err := r.addCheckpoints(ctx, &job); err != nil {
			return err
		}
	}
	r.feed.Prepare(ctx)
	if monitor != nil {
		r.meter, err = measure.Attach(&job, r.feed, r.Config, monitor)
		if err != nil {
			return err
		}
		defer r.meter.Stop()
	}
	if r.Progress != nil {
		monitor.OnTick(func() { r.Progress(r.feed.Position()) })
	}
	job.OnOpen = tracker.OnOpen(job.OnOpen)
	r.supervise(tracker, func() launch.Outcome {
		o := r.runJob(ctx, job)
		o.Err = errors.Join(o.Err, r.feed.Close())
		return o
	})
	return nil
}

// supervise sets the outcome to that of work, or to what watching it has found.
func (r *run[K]) supervise(tracker *progress.Tracker, work func() launch.Outcome) {
	defer tracker.Stop()
	if !r.Watch {
		r.Outcome = work()
		return
	}
	ended := make(chan launch.Outcome, 1)
	var failed atomic.Bool
	options := tracker.WatchOptions(&r.feed.Reads)
	options.Patience = r.patience
	// A run that stops early may have to leave a read or a write of a pipe behind.
	options.MayLeak = func() bool { return failed.Load() || r.feed.AbandonedRead() }
	broken := watch.Run(options, func() {
		o := work()
		failed.Store(o.Err != nil || o.Report.Violation != nil)
		ended <- o
	})
	select {
	case r.Outcome = <-ended:
	default: // it has hung
	}
	if r.Report.Violation == nil && r.Err == nil {
		r.Report.Violation = broken
	}
}

// again returns a quiet run of the first events, at full speed.
func (r *run[K]) again(events int64, checking check.Options) *run[K] {
	again := newRun(r.Config, r.operator, NoHooks{})
	again.checking = checking
	again.mark = r.mark
	again.Load.Events = events
	again.Duration, again.Rate = 0, 0
	again.Print, again.Progress = nil, nil
	again.Checkpoints = settings.Checkpoints{}
	return again
}

func (r *run[K]) job() loadJob[K] {
	given := workload.Settings{
		TTL: keyed.After(r.TTL), Gap: keyed.After(r.Gap).Millis, Values: paddedCodec(r.ValueSize),
	}
	job := loadJob[K]{
		Source:      r.feed,
		KeyBy:       workload.ByKey[K](),
		Operator:    func() workload.Operator[K] { return r.operator(given) },
		Sink:        r.sinks.Open,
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

func (r *run[K]) runJob(ctx context.Context, job loadJob[K]) launch.Outcome {
	options := launch.Options{Fault: r.Fault, Observer: r.hooks.Observer()}
	if !r.NoVerify {
		checking := r.checking
		checking.Memory = r.ModelMemory()
		checking.Sample = r.CheckSample
		checking.Dir = cmp.Or(checking.Dir, job.Resources.Dir)
		checking.Drift = keyed.After(r.Drift).Millis
		checking.Seed = r.Load.Seed
		options.Check = &checking
	}
	if own := r.Workload.Job; own != nil {
		return own.Run(ctx, any(job).(userjob.Frame), r.JobLoad(), options) // such a run has string keys
	}
	return launch.Run(ctx, job, options)
}
