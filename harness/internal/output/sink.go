// Package output takes a run's outputs: it sums them up in a digest, and prints them if asked to.
package output

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
)

// Sinks are those of all subtasks of a job.
type Sinks[K loadgen.Key] struct {
	all []*sink[K]
	// restored is what was counted before the checkpoint that the run resumes.
	restored tally

	format             func(string, workload.Output[string]) string
	showKey, showField func(K) string
	numbered           bool
	mu                 sync.Mutex // keeps lines whole
	out                io.Writer
}

// NewSinks returns the sinks of a run, which print to c.Print if that is set. Decimals gives
// the decimal places of values, once there is an event.
func NewSinks[K loadgen.Key](c settings.Config, decimals func() int) *Sinks[K] {
	format := func(key string, output workload.Output[string]) string {
		if places := decimals(); places > 0 && c.Workload.FormatDecimals != nil {
			return c.Workload.FormatDecimals(key, output, places)
		}
		return c.Workload.Format(key, output)
	}
	var columns trace.Options
	if c.Trace != nil {
		columns = c.Trace.Options
	}
	return &Sinks[K]{
		format: format, numbered: c.Parallelism > 1, out: c.Print,
		showKey: show[K](columns.Key), showField: show[K](columns.Field),
	}
}

// show returns the way to print a key or a field that is made of some columns of a
// trace, or of none.
func show[K loadgen.Key](columns []string) func(K) string {
	if len(columns) > 1 {
		return func(k K) string { return trace.Display(fmt.Sprint(k)) }
	}
	return func(k K) string { return fmt.Sprint(k) }
}

// Open is the job's Sink.
func (s *Sinks[K]) Open(int) keyed.Sink[K, workload.Output[K]] {
	one := &sink[K]{Sinks: s}
	if len(s.all) == 0 {
		one.tally = s.restored
	}
	s.all = append(s.all, one)
	return one
}

// Total returns the digest of the whole job, and the number of outputs since it was resumed.
func (s *Sinks[K]) Total() (digest uint64, outputs int64) {
	var total tally
	for _, one := range s.all {
		total.add(one.tally)
	}
	return total.Digest, total.Outputs - s.restored.Outputs
}

// A tally is the digest and the number of some outputs.
type tally struct {
	Digest  uint64
	Outputs int64
}

// SnapshotSize is the size of a subtask's tally in a checkpoint: two little-endian words.
const SnapshotSize = 16

func (t *tally) add(other tally) {
	t.Digest += other.Digest
	t.Outputs += other.Outputs
}

// Snapshot returns a subtask's tally, for a checkpoint.
func (s *Sinks[K]) Snapshot(subtask int) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, s.all[subtask].tally) // a tally has a fixed size
	return data
}

// Restore goes on from the snapshots in a checkpoint.
func (s *Sinks[K]) Restore(snapshots [][]byte) error {
	for _, data := range snapshots {
		var t tally
		if _, err := binary.Decode(data, binary.LittleEndian, &t); err != nil {
			return fmt.Errorf("read the digest so far: %w", err)
		}
		s.restored.add(t)
	}
	return nil
}

type sink[K loadgen.Key] struct {
	*Sinks[K]
	tally
	lines []byte

	_ [64]byte // keeps another subtask's sums off this cache line
}

func (s *sink[K]) Write(o *keyed.Output[K, workload.Output[K]]) error {
	s.Digest += Hash(o.Key, o.Position, o.Value)
	s.Outputs++
	if s.out == nil {
		return nil
	}
	return s.print(o)
}

func (s *sink[K]) print(o *keyed.Output[K, workload.Output[K]]) error {
	key := s.showKey(o.Key)
	output := make(workload.Output[string], len(o.Value))
	for i, entry := range o.Value {
		output[i] = keyed.Entry[string, int64]{Field: key, Value: entry.Value}
		if entry.Field != o.Key {
			output[i].Field = s.showField(entry.Field)
		}
	}
	if s.numbered {
		s.lines = fmt.Appendf(s.lines, "%d> ", o.Subtask+1)
	}
	s.lines = append(append(s.lines, display.Printable(s.format(key, output))...), '\n')
	if len(s.lines) < 64<<10 {
		return nil
	}
	return s.Flush()
}

func (s *sink[K]) Flush() error {
	if len(s.lines) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(s.lines)
	s.lines = s.lines[:0]
	return err
}
