package flink

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/display"
)

func addressOf(c harness.Config) jvm.Address {
	return jvm.Address{URL: c.FlinkCluster, Events: c.FlinkEvents}
}

// An opener runs a job's main. The caller stops the job's Host, if it has one.
type opener func(context.Context) (load.Job, error)

// onCluster opens a job, and does some work with it on the user's cluster or else on one of its own,
// which has some jars on its class path.
func (r *run) onCluster(
	ctx context.Context, jars []string, open opener, work func(context.Context, load.Job) error,
) (err error) {
	r.installation, err = jvm.FindHost(ctx)
	if err != nil {
		return err
	}
	defer r.release()
	if r.FlinkCluster == "" {
		ctx, err = r.openLocally(ctx, jars, open)
	} else {
		err = r.openRemotely(ctx, open)
	}
	if err == nil {
		j := r.job
		j.Cluster, j.Local, j.Backend, j.Dir = r.cluster, r.local, r.backend, r.dir
		j.Parallelism, j.KeyGroups = r.Parallelism, r.KeyGroups
		err = work(ctx, j)
	}
	return r.explain(err)
}

// openRemotely asks the cluster first, so that one that is unfit is refused at once.
func (r *run) openRemotely(ctx context.Context, open opener) (err error) {
	r.begun = true
	r.cluster, err = r.installation.Connect(ctx, addressOf(r.Config), r.Parallelism)
	if err == nil {
		r.job, err = open(ctx)
	}
	return err
}

// openLocally returns a context that ends if the cluster's JVM does.
func (r *run) openLocally(ctx context.Context, jars []string, open opener) (_ context.Context, err error) {
	start := func() (err error) {
		r.local, err = r.installation.StartLocal(ctx, r.localCluster(jars))
		return err
	}
	// The two JVMs start side by side, unless the cluster's must be told which classes are the job's.
	if len(r.Profiles) == 0 {
		err = start()
	}
	if err == nil {
		r.job, err = open(ctx)
	}
	if err == nil && r.local == nil {
		err = start()
	}
	if err != nil {
		return ctx, err
	}
	r.begun = true
	address, err := r.local.Await()
	if err != nil {
		return ctx, err
	}
	ctx = r.local.Context(ctx)
	r.cluster, err = r.installation.Connect(ctx, address, r.Parallelism)
	return ctx, err
}

func (r *run) release() {
	if r.cluster != nil {
		r.cluster.Close()
	}
	if r.job.Host != nil {
		r.job.Host.Stop()
	}
	if r.local != nil {
		r.local.Stop()
	}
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

// explain adds the way out to an error that has one.
func (r *run) explain(err error) error {
	switch {
	case errors.Is(err, jvm.ErrUnauthorized):
		return fmt.Errorf("%w; set %s to the cluster's URL with them", err, settings.FlinkCredentialsVariable)
	case !errors.Is(err, jvm.ErrOutOfHeap):
		return err
	}
	heap, advice := "a TaskManager's heap", "give it more"
	if r.local != nil {
		heap, advice = "Flink's heap of "+display.Size(r.local.OldGeneration), "raise --memory"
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
