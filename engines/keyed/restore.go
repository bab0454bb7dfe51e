package keyed

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/checkpoint"
)

// A Skipper is a source that can skip its first records without reading them.
type Skipper interface {
	Skip(ctx context.Context, records int64) error
}

// Skip moves a source past its first records, as a restored job does. Unless it
// is a [Skipper], they are read and dropped.
func Skip[In any](ctx context.Context, source Source[In], records int64) error {
	if skipper, ok := source.(Skipper); ok {
		return skipper.Skip(ctx, records)
	}
	scratch := make([]In, min(records, 4096))
	for left := records; left > 0; {
		n, err := source.Read(ctx, scratch[:min(left, int64(len(scratch)))])
		switch left -= int64(n); {
		case errors.Is(err, io.EOF) && left > 0:
			return fmt.Errorf("the input ends after %d records, and the checkpoint comes after %d", records-left, records)
		case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, Barrier):
			return err
		}
	}
	return nil
}

// describe returns the header of the job's checkpoints, before any record.
func (x *execution[In, K, Out]) describe() (checkpoint.Header, error) {
	header := checkpoint.Header{Job: []byte(x.job.Name), KeyGroups: x.job.KeyGroups, Position: -1}
	for i, w := range x.workers {
		var states []checkpoint.State
		for _, s := range w.sub.states {
			states = append(states, checkpoint.State{
				Name: []byte(s.Name), Kind: string(s.Kind), TTL: s.TTL.Millis, OnRead: s.TTL.OnRead, ReturnExpired: s.TTL.ReturnExpired,
			})
		}
		if i > 0 && !reflect.DeepEqual(states, header.States) {
			return header, errors.New("with checkpoints, every subtask must declare the same states in the same order")
		}
		header.States = states
	}
	return header, nil
}

// restore loads a checkpoint. If it fails the job is closed, so that no record
// ever meets half of one.
func (x *execution[In, K, Out]) restore(from io.Reader) error {
	stats, start := CheckpointStats{}, time.Now()
	reader, err := checkpoint.NewReader(from)
	if err != nil {
		return err
	}
	if err := reader.CheckJob(x.job.Name, x.job.KeyGroups); err != nil {
		return err
	}
	indexes, err := matchStates(reader.Header, x.checkpoints.header)
	if err != nil {
		return fmt.Errorf("%w: %w", checkpoint.ErrOtherJob, err)
	}
	for {
		block, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		w := x.workers[GroupOwner(block.Group, x.job.KeyGroups, x.job.Parallelism)]
		err = w.during("restore", func() error {
			return block.Each(func(item *checkpoint.Item) error {
				stats.Items++
				return w.sub.states[indexes[item.State]].load(item)
			})
		})
		if err != nil {
			return err
		}
	}
	x.router.position, x.router.now = reader.Position, reader.Clock
	x.checkpoints.header.Position = reader.Position
	if restored := x.job.Checkpoints.Restored; restored != nil {
		stats.Position, stats.Elapsed = reader.Position, time.Since(start)
		restored(stats)
	}
	return x.each(func(w *worker[In, K, Out]) error { return w.restored(reader.Clock) })
}

// matchStates returns the job's index for each state of the checkpoint.
func matchStates(saved, job checkpoint.Header) (indexes []int, _ error) {
	if len(saved.States) != len(job.States) {
		return nil, fmt.Errorf("it has %d states, and this job %d", len(saved.States), len(job.States))
	}
	for _, state := range saved.States {
		i := slices.IndexFunc(job.States, func(s checkpoint.State) bool { return bytes.Equal(s.Name, state.Name) })
		if i < 0 || slices.Contains(indexes, i) {
			return nil, fmt.Errorf("it has a state %q, which this job does not declare", state.Name)
		}
		if !reflect.DeepEqual(state, job.States[i]) {
			return nil, fmt.Errorf("its state %q is of another kind or has another TTL", state.Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func (s *state) load(item *checkpoint.Item) error {
	key, field := item.Key, item.Field
	switch {
	case s.Kind == MapKind:
	case s.Kind == ListKind && len(field) == 8:
		s.appended = max(s.appended, binary.BigEndian.Uint64(field))
	case s.Kind == TimersKind && len(field) == timeSize:
		s.field = append(append(s.field[:0], field...), key...)
		key, field = nil, s.field
	case s.Kind.hasFields() || len(field) > 0:
		return s.named(fmt.Errorf("%w: an item's field does not suit the kind", checkpoint.ErrDamaged))
	}
	if loader, ok := s.Table.(engines.Loader); ok {
		return s.named(loader.Load(key, field, engines.Item{Value: item.Value, Stamp: item.Stamp}))
	}
	return s.named(s.Table.Put(key, field, engines.Item{Value: item.Value, Stamp: item.Stamp}))
}

func (w *worker[In, K, Out]) restored(clock int64) error {
	return w.during("restore", func() error {
		w.sub.now = clock
		return runHooks(w.sub.onRestore)
	})
}
