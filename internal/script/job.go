package script

import (
	"cmp"
	"context"
	"io"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/stream"
)

// A Segment is the steps that one job runs. A case has one more than it has restores.
type Segment struct {
	From, To int
	// Saved is the number of steps before the checkpoint that the next segment
	// restores. What is done after it is lost, and done again. It is 0 in the last.
	Saved       int
	Parallelism int
}

// Segments returns the case's segments. A restore goes back to the latest
// checkpoint since the restore before it, or else takes one on the spot.
func (c *Case) Segments() []Segment {
	segments := []Segment{{Parallelism: max(c.Parallelism, 1)}}
	saved := 0
	for i := range c.Steps {
		step := &c.Steps[i]
		last := &segments[len(segments)-1]
		switch step.Op {
		case Checkpoint:
			saved = i + 1
		case Restore, Rescale:
			last.To = i + 1
			last.Saved = cmp.Or(saved, i+1)
			saved = 0
			parallelism := cmp.Or(step.Parallelism, last.Parallelism)
			segments = append(segments, Segment{From: last.Saved, Parallelism: parallelism})
		}
	}
	segments[len(segments)-1].To = len(c.Steps)
	return segments
}

// Horizon returns the step before which the other subtasks stop, while one stands
// still at the Lag with an index. That is the next Lag, or a checkpoint that has to
// wait for an earlier one, or the first step that is not within a batch of records.
func (c *Case) Horizon(segment Segment, lag int) int {
	checkpoints := 0
	room := min(c.batch(), usualBatch)
	for i := segment.From; i < segment.To; i++ {
		step := &c.Steps[i]
		if step.Op == Checkpoint || i+1 == segment.Saved {
			checkpoints++
		}
		if i <= lag {
			continue
		}
		room -= step.records()
		if step.Op == Lag || step.Op.onJob() && checkpoints > 1 || room < 0 {
			return i
		}
	}
	return segment.To
}

// usualBatch is the fewest records that the runtime asks of a source.
const usualBatch = 4096

// batch returns the most records that the source gives at once.
func (c *Case) batch() int {
	if c.Background {
		return cmp.Or(c.Batch, 4) // the cleaner hears of the clock after each batch
	}
	return cmp.Or(c.Batch, MaxBatch)
}

// A Job runs records on the keyed runtime.
type Job = keyed.Job[Record, string, struct{}]

// Job returns the job that runs a segment as [Runtime.Run] would. The caller
// adds the store for its checkpoints, and the one that it restores.
func (c *Case) Job(segment Segment, backend engines.Factory, handle Handler) Job {
	job := Job{
		Source:      &source{c: c, Segment: segment},
		KeyBy:       keyed.ByString(c.Key),
		Time:        c.recordTime,
		Operator:    func() keyed.Operator[Record, string, struct{}] { return &operator{c: c, handle: handle} },
		Parallelism: segment.Parallelism,
		KeyGroups:   c.KeyGroups,
		Backend:     backend,
		Resources:   engines.Options{Cache: int64(c.Cache)},
		Cleanup:     keyed.OnRequest,
		Checkpoints: keyed.Checkpoints{Hold: !c.Background},
	}
	if c.Background {
		job.Cleanup = keyed.Background
	}
	return job
}

// recordTime makes a record late if it does not move the clock, which must then
// stay where it is.
func (c *Case) recordTime(r Record) int64 {
	at := c.At(r)
	if r.N == 0 && r.Step > 0 && at == c.Steps[r.Step-1].At {
		return min(at-1, at)
	}
	return at
}

type source struct {
	c *Case
	Segment
	next Record
}

func (s *source) Skip(_ context.Context, records int64) error {
	s.next = s.c.RecordAt(records)
	return nil
}

func (s *source) Read(_ context.Context, records []Record) (n int, _ error) {
	for ; n < min(len(records), s.c.batch()); n++ {
		if s.next.Step >= s.To {
			return n, io.EOF
		}
		records[n] = s.next
		s.next = s.c.after(s.next)
		if s.next == (Record{Step: s.Saved}) || s.c.Steps[records[n].Step].Op == Checkpoint {
			return n + 1, stream.Barrier
		}
	}
	return n, nil
}
