package flink

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// An expectation is the model's digest of a run: that of the workload on
// keystress's own runtime, with every read of every key checked.
//
// A digest is a sum over keys. So if the state outgrows the memory backend, the
// keys are split, and the input is read once for each part.
type expectation struct {
	digest            uint64
	outputs, expiries int64
	parts             int64
	// conclusive is set once a part has passed, and doubt is why one has not.
	conclusive bool
	doubt      string
}

// A part is the keys whose slot is in [from, to).
type part struct{ from, to int }

// slots is how finely keys can be split. A key's slot is its key group among so many.
const slots = keygroup.Max

func expect(ctx context.Context, c harness.Config) (e expectation, err error) {
	c.Backend = harness.Backend{Name: "memory", Open: memory.Open}
	c.ExternalOptions = harness.ExternalOptions{}
	c.Resources.Memory = 0
	c.Limits = harness.Limits{}
	c.Watch = false
	c.Progress = nil
	c.CaseDir = ""
	err = e.add(ctx, c, part{0, slots})
	return e, err
}

func (e *expectation) add(ctx context.Context, c harness.Config, p part) error {
	narrowed := c
	narrowed.Workload.Ints = within(p, c.Workload.Ints)
	narrowed.Workload.Strings = within(p, c.Workload.Strings)
	result, err := harness.Run(ctx, narrowed)
	switch {
	case errors.Is(err, engines.ErrOutOfMemory):
		return e.split(ctx, c, p)
	case err != nil:
		return err
	case result.Verdict == reports.Fail:
		return fmt.Errorf("keystress's own runtime has broken a promise: %s", result.Reason)
	case result.CheckedKeyShare < 1:
		return errors.New(result.Reason)
	}
	digest, err := strconv.ParseUint(result.Digest, 16, 64)
	e.digest += digest
	e.outputs += result.Outputs
	e.parts++
	e.expiries += result.Witnesses[hazard.Expiry.String()]
	if result.Verdict == reports.Pass {
		e.conclusive = true
	} else {
		e.doubt = result.Reason
	}
	return err
}

func (e *expectation) split(ctx context.Context, c harness.Config, p part) error {
	width := p.to - p.from
	if width == 1 {
		return errors.New("the state of a few keys alone does not fit in memory")
	}
	pieces := min(4, width)
	for i := range pieces {
		if err := e.add(ctx, c, part{p.from + width*i/pieces, p.from + width*(i+1)/pieces}); err != nil {
			return err
		}
	}
	return nil
}

// within makes an operator ignore the keys outside a part. Their events still
// count as positions, and move the clock.
func within[K loadgen.Key](
	p part, operator func(workload.Settings) workload.Operator[K],
) func(workload.Settings) workload.Operator[K] {
	return func(s workload.Settings) workload.Operator[K] {
		return partial[K]{operator(s), p, workload.ByKey[K]().HashCode}
	}
}

type partial[K loadgen.Key] struct {
	workload.Operator[K]
	part
	hashCode func(K) int32
}

func (o partial[K]) Process(c *workload.Context[K], e loadgen.Event[K]) error {
	if slot := keygroup.Of(o.hashCode(e.Key), slots); slot < o.from || slot >= o.to {
		return nil
	}
	return o.Operator.Process(c, e)
}
