package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/reports"
)

// An Outcome is what was measured of a job. Its Events are those that keystress has sent.
type Outcome struct {
	reports.Run
	// Wanted is the records that the sources were sent, and Made those that they have given the job.
	Wanted, Made int64
	// Received has the records that each keyed operator has got, by its index.
	Received    map[int]int64
	Checkpoints *reports.Checkpoints
	Restores    int64
	// Failures are those that the job was restored after, the latest first.
	Failures []*jvm.Failure
	// WallClock is as in [host.Planned].
	WallClock bool
}

// outcome is called once nothing else uses the monitor.
func (r *run[K]) outcome() *Outcome {
	m := r.monitor
	o := &Outcome{Wanted: r.feeder.records(), Received: map[int]int64{}, WallClock: r.planned.WallClock}
	o.Events = r.feeder.sent.Load()
	o.Made = m.made()
	if m.busy.After(m.began) && !m.began.IsZero() {
		o.LoadSeconds = m.busy.Sub(m.began).Seconds()
		o.EventsPerSecond = float64(o.Events) / o.LoadSeconds
	}
	o.PeakMemoryBytes = r.peakResident
	o.State = m.state()
	if r.Weighs {
		o.State.MemoryBytes = max(m.liveHeap-r.Local.IdleHeap, 0)
	}
	r.meter.Report(&o.Run)
	start := r.feeder.firstTime
	if o.WallClock {
		start = m.began.UnixMilli()
	}
	for _, reporter := range m.reporters {
		o.add(reporter, m.subtasksOf(reporter), r.Graph, start)
	}
	return o
}

func (m *monitor) subtasksOf(r host.Reporter) (subtasks []*progress) {
	for index := range r.Subtasks {
		subtasks = append(subtasks, m.subtasks[subtask{r.Node, index}])
	}
	return subtasks
}

func (o *Outcome) add(reporter host.Reporter, subtasks []*progress, graph *host.Job, start int64) {
	var records []int64
	var all []censuses
	for _, p := range subtasks {
		records = append(records, p.last.Records)
		all = append(all, p.censuses)
	}
	switch reporter.Kind {
	case host.SinkReporter:
		o.Outputs += sum(records)
	case host.KeyedReporter:
		o.Received[reporter.Node] = sum(records)
		o.States = append(o.States, histories(graph.Operators[reporter.Node].Name, all, o.Events, start)...)
		// The balance that matters is that of the operator with the busiest subtask.
		if len(o.SubtaskEvents) < 2 || len(records) > 1 && slices.Max(records) > slices.Max(o.SubtaskEvents) {
			o.SubtaskEvents = records
		}
	}
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// complete adds what only a job that has finished can tell.
func (r *run[K]) complete(ctx context.Context, o *Outcome) error {
	var digest uint64
	for s, p := range r.monitor.subtasks {
		if !p.last.Last {
			return fmt.Errorf("the Flink job has finished, but subtask %d of operator %d did not report", s.index+1, s.node)
		}
		digest += uint64(p.last.Digest)
	}
	o.Digest = fmt.Sprintf("%016x", digest)
	if r.Profiles {
		if err := addProfile(&o.Run, r.monitor.stacks, r.IsUsers); err != nil {
			return err
		}
	}
	if r.CheckpointInterval == "" {
		return nil
	}
	taken, err := r.flink.Checkpoints(ctx)
	if err != nil {
		return err
	}
	o.Restores = taken.Restored
	o.Checkpoints = &reports.Checkpoints{
		Count: int(taken.Completed), Items: o.State.Items, Bytes: taken.LastBytes, MaxSeconds: taken.Longest.Seconds(),
		MaxPauseSeconds: r.monitor.longestPause.Seconds(),
	}
	o.Failures, err = r.flink.Failures(ctx)
	return err
}
