package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/reports"
)

// loadOf names the work of a cell, whose digest is the same on every backend
// and at every parallelism.
func loadOf(c harness.Config) string { return fmt.Sprint(c.Workload.Name, " ", c.Load.Skew) }

// prepare gives each cell its first run, which is not timed. An external backend
// gets none: it warms up inside each run.
func (b *benchmark) prepare(ctx context.Context, variants []*variant) error {
	if b.Base.FlinkJob != nil {
		return nil // there is no model to check it against
	}
	for _, v := range variants {
		if v.config.Backend.External == nil {
			if err := b.warmUp(ctx, v, v.config); err != nil {
				return err
			}
		}
	}
	for _, v := range variants {
		c := v.config
		if _, known := b.digests[loadOf(c)]; !known && !b.NoVerify && !v.baseline {
			if b.Reference.Name == "" {
				return fmt.Errorf("backend %q needs another to be checked against: name one, or give --no-verify",
					c.Backend.Name)
			}
			c.Backend = b.Reference
			c.ExternalOptions = harness.ExternalOptions{}
			if err := b.warmUp(ctx, v, c); err != nil {
				return err
			}
		}
		if err := b.runFixed(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// fixedEvents is the most events in a fixed run.
const fixedEvents = 200_000

// runFixed gives the gate a digest for a cell whose repeats will have no common one.
func (b *benchmark) runFixed(ctx context.Context, v *variant) error {
	c := v.config
	if c.Duration == 0 && !c.WallClock {
		return nil
	}
	if c.Backend.External != nil {
		c.Backend = b.Reference
		c.ExternalOptions = harness.ExternalOptions{}
	}
	c.Load.Events = min(cmp.Or(c.Load.Events, fixedEvents), fixedEvents)
	c.Duration = 0
	c.Rate = 0
	c.WallClock = false
	r, err := b.start(ctx, v, c)
	if err == nil && r.Digest != "" {
		v.fixed = &figures.FixedRun{Events: r.Events, Digest: r.Digest}
	}
	return err
}

func (b *benchmark) warmUp(ctx context.Context, v *variant, c harness.Config) error {
	// A cell with every read checked shares the first run of its unchecked twin.
	c.NoVerify = b.NoVerify || v.baseline
	c.CheckMemory = 0
	id := fmt.Sprint(v.baseline, c.Flags())
	if b.warm[id] {
		return nil
	}
	b.warm[id] = true
	r, err := b.start(ctx, v, c)
	if err == nil && !c.NoVerify {
		b.accept(c, r)
	}
	return err
}

// isIncomplete tells a run that upheld no promise, such as one on an unsorted trace, from one that
// only lacks a witness.
func isIncomplete(r *reports.Result) bool {
	passed := func(p reports.Promise) bool { return p.Verdict == reports.Pass }
	return r.Verdict == reports.Inconclusive && !slices.ContainsFunc(r.Promises, passed)
}

// accept takes a checked run as the right answer for its load.
func (b *benchmark) accept(c harness.Config, r *reports.Result) {
	for name, n := range r.Witnesses {
		b.result.Witnesses[name] += n
	}
	switch {
	case r.Witnesses[hazard.Read.String()]+r.Witnesses[hazard.ItemAudited.String()] == 0, isIncomplete(r):
		b.doubts.Incomplete = c.Workload.Name + ": " + r.Reason
	case r.Verdict == reports.Inconclusive:
		b.addNote(c.Workload.Name + ": " + r.Reason)
	}
	digest := r.Digest
	if c.Duration > 0 || digest == "" {
		digest = ""
		b.addNote("with --duration or the wall clock, repeats have no common digest: " +
			"only each cell's first run is checked")
	}
	if _, known := b.digests[loadOf(c)]; !known {
		b.digests[loadOf(c)] = digest
	}
}
