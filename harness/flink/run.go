package flink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink/internal/job"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/display"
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
	if err != nil && r.outcome == nil && ctx.Err() == nil {
		return nil, err // it has not begun
	} else if err != nil {
		verdict.Abort(ctx, r.result, err)
	}
	r.result.Seconds = time.Since(r.result.Started).Seconds()
	return r.result, err
}

func addressOf(c harness.Config) jvm.Address {
	return jvm.Address{URL: c.FlinkCluster, Events: c.FlinkEvents}
}

// onCluster opens a job, and does some work with it on the user's cluster or else on one of its own,
// which starts meanwhile with some jars on its class path.
func (r *run) onCluster(
	ctx context.Context, jars []string,
	open func(context.Context) (load.Job, error), work func(context.Context, load.Job) error,
) (err error) {
	r.installation, err = jvm.FindHost(ctx)
	if err != nil {
		return err
	}
	var local *jvm.LocalCluster
	startLocal := func() (err error) {
		if r.FlinkCluster == "" && local == nil {
			local, err = r.installation.StartLocal(ctx, r.localCluster(jars))
		}
		return err
	}
	defer func() {
		if local != nil {
			local.Stop()
		}
	}()
	// A JVM that is to be profiled must first be told which classes are the job's.
	if len(r.Profiles) == 0 {
		if err := startLocal(); err != nil {
			return err
		}
	}
	j, err := open(ctx)
	if j.Host != nil {
		defer j.Host.Stop()
	}
	if err == nil {
		err = startLocal()
	}
	if err != nil {
		return err
	}
	j.Local, j.Backend, j.Parallelism, j.KeyGroups, j.Dir = local, r.backend, r.Parallelism, r.KeyGroups, r.dir
	address := addressOf(r.Config)
	if local != nil {
		address, err = local.Await()
		if err != nil {
			return r.explain(err, local)
		}
		ctx = local.Context(ctx)
	}
	j.Cluster, err = r.installation.Connect(ctx, address, r.Parallelism)
	if err != nil {
		return r.explain(err, local)
	}
	defer j.Cluster.Close()
	return r.explain(work(ctx, j), local)
}

func (r *run) localCluster(jars []string) jvm.Local {
	local := jvm.Local{Dir: r.dir, Slots: r.Parallelism, Backend: r.backend, Memory: r.Resources.Memory, Jars: jars}
	if own := r.FlinkJob; own != nil {
		local.AllowNetwork, local.JVMArgs = own.AllowNetwork || own.RunAsync, own.JVMArgs
	}
	if r.jar != nil && len(r.Profiles) > 0 {
		local.NotInlined = r.jar.OwnClasses
	}
	return local
}

// explain adds the way out to an error that has one. Local may be nil.
func (r *run) explain(err error, local *jvm.LocalCluster) error {
	switch {
	case errors.Is(err, jvm.ErrUnauthorized):
		return fmt.Errorf("%w; set %s to the cluster's URL with them", err, settings.FlinkCredentialsVariable)
	case !errors.Is(err, jvm.ErrOutOfHeap):
		return err
	}
	heap, advice := "a TaskManager's heap", "give it more"
	if local != nil {
		heap, advice = "Flink's heap of "+display.Size(local.OldGeneration), "raise --memory"
	}
	if r.backend == jvm.RocksDB {
		return fmt.Errorf("%s is full, although the state is on disk: the job holds on to other objects", heap)
	}
	when := ""
	if o := r.outcome; o != nil {
		when = fmt.Sprintf(" after %s events, with about %s items in state",
			humanize.Comma(o.Events), humanize.Comma(o.State.Items))
	}
	return fmt.Errorf("%w: %s is full%s; %s, or keep the state on disk with --backend flink-rocksdb",
		engines.ErrOutOfMemory, heap, when, advice)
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
