package flink

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink/internal/job"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/eventtime"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/scratch"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// A run is one pass of load through a job on Flink: a user's, or a stock workload's.
type run struct {
	harness.Config
	backend      jvm.StateBackend
	installation *jvm.Installation
	dir          string
	input        *input
	// jar is nil for a stock workload. Thrown is the exception that has ended its job, if one has.
	jar    *job.Loadable
	thrown *jvm.Failure

	job     load.Job
	cluster *jvm.Cluster
	local   *jvm.LocalCluster // nil on the user's cluster
	// begun is set once an error is one of the run, and no longer one of its input.
	begun   bool
	outcome *load.Outcome
	result  *reports.Result
}

// Run implements [settings.External].
func (e external) Run(ctx context.Context, c harness.Config) (_ *reports.Result, err error) {
	if err := refuse(c); err != nil {
		return nil, err
	}
	r := &run{Config: c, backend: e.backend, result: settings.NewResult(ctx, "run", c.Load.Seed, c.Flags())}
	dir, err := scratch.Make(c.Resources.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	r.dir = dir.Path
	r.Trace, err = rereadable(c.Trace, r.dir)
	if err != nil {
		return nil, err
	}
	r.input = newInput(r.Config)
	switch {
	case c.FlinkJob != nil:
		r.result.Repeat = c.FlinkJob.WithArgs(r.result.Repeat)
		err = r.runJar(ctx)
	case c.StringKeys:
		err = runStock[string](ctx, r)
	default:
		err = runStock[int64](ctx, r)
	}
	if err == nil {
		err = r.judge(ctx)
	}
	if err != nil && !r.begun && ctx.Err() == nil {
		return nil, err
	} else if err != nil {
		verdict.Abort(ctx, r.result, err)
	}
	r.result.Seconds = time.Since(r.result.Started).Seconds()
	return r.result, err
}

// measure runs the load that counts, and records it, or as much as there was of it.
func measure[K loadgen.Key](ctx context.Context, r *run, j load.Job, in load.Input[K]) (err error) {
	j.CheckpointInterval = checkpointInterval(j)
	j.Profiles = len(r.Profiles) > 0
	j.Weighs = j.Local != nil && r.backend == jvm.Heap
	r.outcome, err = load.Run(ctx, j, in)
	if r.outcome == nil {
		return err
	}
	result, described := r.result, r.input.described
	result.Run = &r.outcome.Run
	result.Input, result.HotKeys, result.HotKeysSampled = described.Input, described.HotKeys, described.HotKeysSampled
	result.SkippedRows = described.SkippedRows
	result.Notes = append(result.Notes, described.Notes...)
	if r.EventRate > 0 && !r.outcome.WallClock {
		stampSizes(result.States, r.EventRate)
	}
	result.Checkpoints = r.outcome.Checkpoints
	if result.Checkpoints != nil {
		result.Witnesses["flink-checkpoint"] = int64(result.Checkpoints.Count)
		result.Witnesses["flink-restore"] = r.outcome.Restores
	}
	return err
}

// stampSizes gives sizes the generated times of their events, which one subtask's clock only comes near.
func stampSizes(states []figures.StateHistory, eventRate float64) {
	for _, state := range states {
		for i, size := range state.Sizes {
			state.Sizes[i].Millis = eventtime.Schedule{PerSecond: eventRate}.At(size.Events)
		}
	}
}

// checkpointInterval is the job's own, or else the cluster's. A stock workload on this machine has
// none, since it is there to be compared with keystress's own runtime.
func checkpointInterval(j load.Job) string {
	switch {
	case j.IsStock && j.Local != nil:
		return ""
	case j.Graph.CheckpointMillis > 0:
		return fmt.Sprint(j.Graph.CheckpointMillis, " ms")
	}
	return cmp.Or(j.Cluster.CheckpointInterval, "10 s")
}
