package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/internal/await"
	"github.com/keystress/keystress/harness/internal/measure"
	"github.com/keystress/keystress/loadgen"
)

// A Job is one whose main has run, with where and how to run it.
type Job struct {
	Host  *host.Host
	Graph *host.Job
	// IsStock and RoutesByKey are as in [host.Plan].
	IsStock, RoutesByKey bool
	// IsUsers reports whether a Java method, by its full name, is the job's own.
	IsUsers func(method string) bool

	Cluster *jvm.Cluster
	// Local is the cluster's JVM, if keystress has started it.
	Local                  *jvm.LocalCluster
	Backend                jvm.StateBackend
	Parallelism, KeyGroups int
	// Dir is for scratch files.
	Dir string

	// CheckpointInterval is in Flink's spelling. With one, there is also a checkpoint at the end of the input.
	CheckpointInterval string
	// Profiles takes a CPU profile, and Weighs the heap that the state takes.
	Profiles, Weighs bool
	// Discards drops each record once the source has made it, to see how fast the sources are.
	Discards bool
}

// ErrStuck is the error for a job that has stopped making progress.
var ErrStuck = errors.New("the job has handled no record for " + patience.String())

const (
	sampleInterval = 100 * time.Millisecond
	patience       = 3 * time.Minute
)

// Run runs a job to the end of an input. If it fails or ctx is done, the job is cancelled,
// and the outcome, unless it is nil, has what was measured by then.
func Run[K loadgen.Key](ctx context.Context, job Job, in Input[K]) (*Outcome, error) {
	server, err := listen(ctx, job.Cluster.Events)
	if err != nil {
		return nil, err
	}
	defer server.listener.Close()
	r := &run[K]{
		Job: job, server: server, feeder: newFeeder(in, job.Parallelism, job.KeyGroups),
		meter: measure.NewRemote(in.Events, in.Rate),
	}
	submission, err := r.plan()
	if err != nil {
		return nil, err
	}
	r.monitor = newMonitor(r.planned.Reporters, r.meter, r.feeder.lastTime.Load)
	r.flink, err = job.Cluster.Submit(ctx, submission)
	if err != nil {
		return nil, err
	}
	err = r.follow(ctx)
	outcome := r.outcome()
	switch _, hasFailed := errors.AsType[*jvm.Failure](err); {
	case err == nil:
		return outcome, r.complete(ctx, outcome)
	case hasFailed || job.Local != nil: // the caller stops a local cluster's whole JVM
		return outcome, err
	}
	return outcome, errors.Join(err, r.flink.Cancel(context.WithoutCancel(ctx)))
}

// A run is one job on the cluster.
type run[K loadgen.Key] struct {
	Job
	server  *server
	feeder  *feeder[K]
	meter   *measure.Remote
	planned *host.Planned
	monitor *monitor
	flink   jvm.Job
	// atEnd is set once the input has been sent. The job is silent while it takes its last checkpoint.
	atEnd        atomic.Bool
	peakResident int64
}

func (r *run[K]) plan() (s jvm.Submission, err error) {
	s.ID = jvm.NewJobID()
	s.Graph = filepath.Join(r.Dir, s.ID+".graph")
	// The graph holds the token, and whatever the job's functions were made with.
	if err := os.WriteFile(s.Graph, nil, 0o600); err != nil {
		return s, err
	}
	hostName, _, _ := net.SplitHostPort(r.Cluster.Events) // it has been listened on
	r.planned, err = r.Host.Plan(host.Plan{
		File: s.Graph, JobID: s.ID,
		Host: hostName, Port: r.server.listener.Addr().(*net.TCPAddr).Port, Token: r.server.token,
		Sources: r.feeder.Sources, Parallelism: r.Parallelism, Options: r.options(),
		Start: r.feeder.Start, MarkerEvery: r.meter.Every(),
		IsStock: r.IsStock, RoutesByKey: r.RoutesByKey,
		Discards: r.Discards, Profiles: r.Profiles, WeighsHeap: r.Weighs,
	})
	if err != nil {
		return s, fmt.Errorf("put keystress's sources and sinks into the job: %w", err)
	}
	s.ClassPath = r.planned.Jars
	return s, nil
}

func (j Job) options() map[string]string {
	options := map[string]string{
		"execution.runtime-mode":   "STREAMING",
		"parallelism.default":      strconv.Itoa(j.Parallelism),
		"pipeline.max-parallelism": strconv.Itoa(j.KeyGroups),
		"state.backend.type":       map[jvm.StateBackend]string{jvm.Heap: "hashmap", jvm.RocksDB: "rocksdb"}[j.Backend],
		"restart-strategy.type":    "none",

		"execution.checkpointing.mode":              "EXACTLY_ONCE",
		"execution.checkpointing.incremental":       "true",
		"execution.checkpointing.unaligned.enabled": "false",
		// A restore then runs every subtask again, and each reports its sums.
		"execution.checkpointing.checkpoints-after-tasks-finish": "false",
	}
	if j.CheckpointInterval != "" {
		options["execution.checkpointing.interval"] = j.CheckpointInterval
	}
	if j.Local == nil {
		// The attempts are counted, so that a job whose keystress has died ends too.
		options["restart-strategy.type"] = "fixed-delay"
		options["restart-strategy.fixed-delay.attempts"] = "10"
		options["restart-strategy.fixed-delay.delay"] = "5 s"
	}
	return options
}

// follow feeds and watches the job until it has ended.
func (r *run[K]) follow(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer fail(nil)
	r.feeder.awaitJob = r.monitor.awaitSubtasks
	r.feeder.beforeStart = r.monitor.start
	r.feeder.beforeEnd = r.endInput
	workers.Go(func() { fail(r.server.serve(ctx, r.handle)) })
	workers.Go(func() { fail(r.feeder.run(ctx)) })
	workers.Go(func() { fail(r.watch(ctx)) })
	err := r.flink.Follow(ctx)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (r *run[K]) handle(ctx context.Context, h hello, conn net.Conn) {
	if h.Kind == sourceKind {
		r.feeder.serve(ctx, h, conn)
	} else {
		r.monitor.serve(h.subtask(), conn)
	}
}

// endInput takes the last checkpoint once the sources have made every record, so that even a short run
// has one, and one of all its state. It is not timed.
func (r *run[K]) endInput(ctx context.Context) error {
	if r.CheckpointInterval == "" {
		return nil
	}
	if err := r.monitor.awaitSources(ctx, r.feeder.records()); err != nil {
		return err
	}
	r.atEnd.Store(true)
	defer r.atEnd.Store(false)
	_ = r.flink.Checkpoint(ctx) // a job that cannot take one fails, or is restored
	r.monitor.stop()
	return context.Cause(ctx)
}

// watch samples the job, and fails if it is stuck. A cluster may rightly be waiting for machines.
func (r *run[K]) watch(ctx context.Context) error {
	for await.Sleep(ctx, sampleInterval) == nil {
		var resident int64
		if r.Local != nil {
			resident = measure.Resident(ctx, r.Local.PID())
			if r.monitor.silence() > patience && !r.atEnd.Load() {
				return ErrStuck
			}
		}
		r.peakResident = max(r.peakResident, resident)
		r.monitor.sample(resident)
	}
	return nil
}
