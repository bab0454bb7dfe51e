package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/checkpointfile"
)

func (r *run[K]) addCheckpoints(ctx context.Context, job *loadJob[K]) error {
	f := r.folder
	job.Name = settings.JobName(r.Config)
	job.Checkpoints = keyed.Checkpoints{
		Store: f.dir, Interval: r.Checkpoints.Interval, AtEnd: true,
		Saved: f.saved, Restored: f.restored, Metadata: r.sinks.Snapshot,
	}
	if r.feed.Fingerprint != nil {
		r.feed.Fingerprint.AddTo(&job.Checkpoints)
	}
	if f.resumed == nil {
		return nil
	}
	if err := r.prepareResume(ctx, job); err != nil {
		return fmt.Errorf("resume from %s: %w", f.resumed.Name(), err)
	}
	return nil
}

// prepareResume reads the whole checkpoint once, so that a bad one is refused
// before the long work of rebuilding the model.
func (r *run[K]) prepareResume(ctx context.Context, job *loadJob[K]) error {
	file := r.folder.resumed
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := checkpointfile.NewReader(file)
	if err != nil {
		return err
	}
	if err := reader.CheckJob(job.Name, job.KeyGroups); err != nil {
		return err
	}
	if err := reader.Each(func(int, *checkpointfile.Item) error { return nil }); err != nil {
		return err
	}
	if err := r.sinks.Restore(reader.Metadata); err != nil {
		return err
	}
	if r.Load.Events > 0 && r.Load.Events < reader.Position {
		return fmt.Errorf("it comes after event %d, and --events ends the input at %d", reader.Position, r.Load.Events)
	}
	r.feed.First = reader.Position
	job.Restore = r.hooks.WrapRestore(io.NewSectionReader(file, 0, info.Size()), info.Size())
	if r.feed.Fingerprint != nil {
		r.mark = r.feed.Fingerprint.Expect(reader)
	}
	if !r.NoVerify {
		r.checking.From, err = r.rebuildModel(ctx, reader.Position, job.Resources.Dir)
	}
	return err
}

// rebuildModel trusts no checkpoint: it runs the input up to a
// position again. What the model has no room for is left in dir.
func (r *run[K]) rebuildModel(ctx context.Context, position int64, dir string) (*check.Snapshot, error) {
	if position == 0 {
		return check.EmptySnapshot(), nil
	}
	runOn := func(backend engines.Factory, resources engines.Options) (*run[K], error) {
		again := r.again(position, check.Options{Rebuild: true, Dir: dir})
		again.Backend.Open = backend
		again.Resources = resources
		again.Fault = nil
		again.Drift = 0
		err := again.execute(ctx, nil)
		return again, cmp.Or(err, again.Err)
	}
	// Memory is the quickest, but only the run's own backend is known to have room.
	const leastMemory = 64 << 20
	again, err := runOn(memory.Open, engines.Options{Dir: r.Resources.Dir, Memory: max(r.ModelMemory(), leastMemory)})
	if errors.Is(err, engines.ErrOutOfMemory) {
		again, err = runOn(r.Backend.Open, r.Resources)
	}
	if err != nil {
		return nil, fmt.Errorf("rebuild the model: %w", err)
	}
	if v := again.Report.Violation; v != nil {
		return nil, fmt.Errorf("rebuild the model: %w", v)
	}
	if events := again.feed.Position(); events < position {
		return nil, fmt.Errorf("it comes after event %d, and the input ends at %d", position, events)
	}
	return again.Checker.Snapshot(), nil
}
