package measure

import (
	"context"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/keystress/keystress/reports"
)

// A Remote takes the latency and time series of a job in other processes, from what those tell it.
// It serves one goroutine at a time.
type Remote struct {
	latency *latencyRecorder
	series  series
}

// NewRemote takes the number of events, or 0, and the rate at which they are offered, or 0.
func NewRemote(events int64, rate float64) *Remote {
	r := &Remote{latency: newLatencyRecorder(events, rate, nil)}
	// Flink holds a record for up to 100 ms before it sends it on, each time that it does.
	r.latency.jitter = 300 * time.Millisecond
	return r
}

// Every returns how many events each timed one is to stand for.
func (r *Remote) Every() int64 { return r.latency.stride() }

// Handled records the latency of the next timed event.
func (r *Remote) Handled(latency time.Duration) { r.latency.record(r.latency.last+r.Every(), latency) }

// Sample completes a sample with the latencies since the last one, and may add it to the series.
func (r *Remote) Sample(s reports.Sample) {
	if r.series.wants() {
		r.latency.sampleInto(&s)
		r.series.add(s)
	}
}

// Report adds the measurements to those of the run.
func (r *Remote) Report(run *reports.Run) {
	r.latency.last = run.Events - 1
	r.latency.report(run)
	run.Series = r.series.samples
}

// Resident returns the bytes that a process has in memory, or 0 if it has gone.
func Resident(ctx context.Context, pid int) int64 {
	memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfoWithContext(context.WithoutCancel(ctx))
	if err != nil {
		return 0
	}
	return int64(memory.RSS)
}
