// Package measure takes the latency, time series, sizes of state, peak memory and profiles of a run.
package measure

import (
	"context"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/feed"
	"github.com/keystress/keystress/harness/internal/profiling"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// A Meter takes a run's latency, time series and profiles, all of which end
// with the load: they leave out the audit.
type Meter struct {
	latency  *latencyRecorder
	census   *census
	profiler *profiling.Profiler
	monitor  *Monitor
	endOnce  sync.Once

	mu       sync.Mutex
	backend  engines.Backend // nil unless the load is under way
	subtasks []probe.Subtask
	began    time.Time
	series   series
}

// Attach starts to measure a job that reads from a feed. The caller must call [Meter.Stop].
func Attach[K loadgen.Key, Out any](
	job *keyed.Job[loadgen.Event[K], K, Out], f *feed.Feed[K], c settings.Config, monitor *Monitor,
) (*Meter, error) {
	profiler, err := profiling.Start(c.Profiles)
	if err != nil {
		return nil, err
	}
	m := &Meter{latency: newLatencyRecorder(c.Load.Events, c.Rate, f.Schedule()), profiler: profiler, monitor: monitor}
	m.census = newCensus(f.First, c.Load.Events, f.Position)
	f.AfterRead = m.latency.read
	job.OnOpen = func(s *keyed.Subtask) {
		m.watchSubtask(s, f.First)
		m.census.watch(s)
	}
	job.Backend = m.watchBackend(m.census.watchBackend(job.Backend))
	monitor.OnTick(m.sample)
	return m, nil
}

func (m *Meter) watchBackend(open engines.Factory) engines.Factory {
	return func(ctx context.Context, options engines.Options) (engines.Backend, error) {
		backend, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.backend = backend
		m.began = time.Now()
		return meteredBackend{backend, m}, nil
	}
}

// A meteredBackend is not asked for its usage once it is being closed.
type meteredBackend struct {
	engines.Backend
	meter *Meter
}

func (b meteredBackend) Close() error {
	b.meter.end()
	return b.Backend.Close()
}

func (m *Meter) sample() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sampleLocked(false)
}

func (m *Meter) sampleLocked(last bool) {
	if m.backend == nil || !m.series.wants() && !last {
		return
	}
	usage := m.backend.Usage()
	s := reports.Sample{
		Seconds: time.Since(m.began).Seconds(),
		Items:   usage.Items, DiskBytes: usage.DiskBytes, ResidentBytes: m.monitor.resident(),
	}
	for _, subtask := range m.subtasks {
		s.Expired += subtask.Swept()
	}
	m.latency.sampleInto(&s)
	sampleRuntime(&s)
	m.series.add(s)
}

func sampleRuntime(s *reports.Sample) {
	read := []metrics.Sample{
		{
			Name: "/memory/classes/heap/objects:bytes",
		}, {Name: "/gc/cycles/total:gc-cycles"}, {Name: "/cpu/classes/gc/total:cpu-seconds"},
	}
	metrics.Read(read)
	s.HeapBytes = int64(read[0].Value.Uint64())
	s.GCCycles = int64(read[1].Value.Uint64())
	s.GCSeconds = read[2].Value.Float64()
}

// end takes the last sample and the profiles, the first time it is called. The
// state must still be there for a heap profile to show it.
func (m *Meter) end() {
	m.endOnce.Do(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.sampleLocked(true)
		m.backend = nil
		m.profiler.Stop()
	})
}

// Stop ends the measuring, if the end of the load has not. It asks nothing of the
// backend, which may have hung.
func (m *Meter) Stop() {
	m.mu.Lock()
	m.backend = nil
	m.mu.Unlock()
	m.end()
}

// Report adds the measurements to those of the run.
func (m *Meter) Report(run *reports.Run) error {
	m.latency.report(run)
	run.Series = m.series.samples
	run.States = m.census.histories()
	return m.profiler.Report(run)
}

// watchSubtask has a subtask tell of sampled events, and of the end of the load.
// First is the position that the run starts at.
func (m *Meter) watchSubtask(s *keyed.Subtask, first int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.subtasks = append(m.subtasks, probe.Of(s))
	probe.Of(s).OnEvery(first, m.latency.strideBits, func(position int64) { m.latency.handled(position - first) })
	s.OnFinish(func() error {
		m.end()
		return nil
	})
}
