package flink

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/keystress/keystress/harness/flink/internal/job"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/internal/display"
)

// runJar runs a user's job on its sample, with the keys and times of the generated load.
func (r *run) runJar(ctx context.Context) error {
	return r.onCluster(ctx, nil, func(ctx context.Context) (_ load.Job, err error) {
		r.jar, err = job.OpenLoadable(ctx, r.installation, *r.FlinkJob, r.dir)
		if err != nil {
			return load.Job{}, err
		}
		return load.Job{
			Host: r.jar.Host, Graph: r.jar.Graph, IsUsers: r.jar.IsUsers, RoutesByKey: r.jar.HashCode != nil,
		}, nil
	}, func(ctx context.Context, j load.Job) error {
		r.result.Job = r.jar.Listing
		err := measure(ctx, r, j, jarInput(r.jar, r.input))
		r.describeJar()
		if err == nil {
			// A cluster restores a job that throws, and it need not throw again.
			if i := slices.IndexFunc(r.outcome.Failures, r.isThrownByJob); i >= 0 {
				err = r.outcome.Failures[i]
			}
		}
		if err == nil {
			err = measureSources(ctx, r, j, jarInput(r.jar, newInput(r.Config)))
		}
		return r.sortOut(err)
	})
}

// sortOut keeps an exception of the job's for the verdict, and takes the job's arguments out of any other error.
func (r *run) sortOut(err error) error {
	failure, failed := errors.AsType[*jvm.Failure](err)
	switch {
	case err == nil:
		return nil
	case !failed:
		return r.jar.Mask.Error(err)
	case strings.Contains(failure.Trace, "keystress.host.NoNetwork.refuse"):
		return fmt.Errorf("the job uses the network, which needs --allow-network, at %s", r.ownLine(failure.Trace))
	case r.isThrownByJob(failure):
		r.thrown = failure
		return nil
	}
	failure.Trace = r.jar.Mask.All(failure.Trace) // before its message is cut short, perhaps within a secret
	return err
}

// describeJar puts what was measured into the job's own terms.
func (r *run) describeJar() {
	if r.result.Run == nil {
		return
	}
	r.result.Input = r.jar.Input
	for i, hot := range r.result.HotKeys {
		key, _ := strconv.ParseInt(hot.Key, 10, 64) // a generated key is a number
		r.result.HotKeys[i].Key = display.Printable(fmt.Sprintf("%.200s", r.jar.AppendKey(nil, key)))
	}
	if len(r.jar.KeyFields) == 0 {
		r.result.HotKeys = nil
	}
	for i, state := range r.result.States {
		r.result.States[i].Name = r.jar.Mask.Secrets(state.Name)
	}
}

func jarInput(jar *job.Loadable, events *input) load.Input[int64] {
	in := paced[int64](events.config)
	in.Sources, in.Control, in.Start = jar.Sources, jar.Control, jar.Start
	in.Open = func() (load.Pass[int64], error) {
		p, err := openPass[int64](events)
		return &jarPass{pass: p, jar: jar, counts: newKeyCounts(events.config.Load.Keys)}, err
	}
	in.Append = func(dst []byte, r *load.Record[int64]) []byte { return jar.Append(dst, r.Key, r.Number, r.Time) }
	return in
}

type jarPass struct {
	pass[int64]
	jar    *job.Loadable
	counts keyCounts
	key    []byte
}

func (p *jarPass) Route(r *load.Record[int64]) (source int, hashCode int32) {
	r.Time += p.jar.Start
	r.Number = p.counts.next(r.Key)
	hashCode = int32(r.Key)
	if p.jar.HashCode != nil {
		p.key = p.jar.AppendKey(p.key[:0], r.Key)
		hashCode = p.jar.HashCode(p.key)
	}
	return p.jar.Source(r.Key, r.Number), hashCode
}

// keyCounts counts the events of each key in bounded memory. Past 32 million keys some share a
// slot, and the later one starts again from 0.
type keyCounts []struct{ tag, count uint32 }

func newKeyCounts(keys int64) keyCounts {
	const mostBits = 25
	return make(keyCounts, 1<<min(bits.Len64(uint64(keys)), mostBits))
}

// next returns how many events a key has had, and counts one more.
func (c keyCounts) next(key int64) int64 {
	slot := &c[key&int64(len(c)-1)]
	if tag := uint32(key >> bits.TrailingZeros(uint(len(c)))); slot.tag != tag {
		slot.tag, slot.count = tag, 0
	}
	slot.count++
	return int64(slot.count - 1)
}
