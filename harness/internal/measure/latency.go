package measure

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/keystress/keystress/reports"
)

const (
	// Timing an event costs about as much as handling a cheap one, so at full
	// speed only one in 1<<maxStrideBits is timed.
	maxStrideBits = 7
	// Short or slow runs can afford to time more of their events.
	samplesInShortRun = 2048
	samplesPerSecond  = 32 << 10

	// readTimes must cover the timed events that can be queued at once.
	readTimes = 16 << 10
)

// A latencyRecorder times the events whose position is a multiple of its stride. Its
// methods may be called from any goroutine.
type latencyRecorder struct {
	strideBits int
	rate       float64
	// jitter is how far behind a job that holds its rate may be, however short the run.
	jitter time.Duration
	due    func(position int64) time.Time // nil in a closed loop, or if the caller times the events
	origin time.Time
	readAt [readTimes]atomic.Int64 // since origin; a ring

	mu            sync.Mutex
	total, recent *hdr.Histogram
	// last is the latest event timed, and lateness its latency.
	last     int64
	lateness time.Duration
}

func newLatencyRecorder(events int64, rate float64, due func(int64) time.Time) *latencyRecorder {
	histogram := func() *hdr.Histogram { return hdr.New(100, int64(24*time.Hour), 3) }
	r := &latencyRecorder{
		strideBits: maxStrideBits, rate: rate, due: due, origin: time.Now(), total: histogram(), recent: histogram(),
		jitter: 20 * time.Millisecond,
	}
	if events > 0 {
		r.strideBits = min(r.strideBits, bits.Len64(uint64(events/samplesInShortRun)))
	}
	if rate > 0 {
		r.strideBits = min(r.strideBits, bits.Len64(uint64(rate/samplesPerSecond)))
	}
	return r
}

func (r *latencyRecorder) stride() int64 { return 1 << r.strideBits }

// read records that n events, from a position on, have just left the source.
func (r *latencyRecorder) read(position int64, n int) {
	now := int64(time.Since(r.origin))
	for i := (position + r.stride() - 1) >> r.strideBits; i<<r.strideBits < position+int64(n); i++ {
		r.readAt[i%readTimes].Store(now)
	}
}

// handled records the latency of an event whose position is a multiple of the stride.
func (r *latencyRecorder) handled(position int64) {
	var latency time.Duration
	if r.due != nil {
		latency = time.Since(r.due(position))
	} else {
		latency = time.Since(r.origin) - time.Duration(r.readAt[position>>r.strideBits%readTimes].Load())
	}
	r.record(position, latency)
}

func (r *latencyRecorder) record(position int64, latency time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// in range, so it cannot fail
	_ = r.recent.RecordValue(min(max(int64(latency), 0), r.recent.HighestTrackableValue()))
	if position >= r.last {
		r.last, r.lateness = position, latency
	}
}

// sampleInto gives a sample the latencies since the previous sample, and the events so far.
func (r *latencyRecorder) sampleInto(s *reports.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent.TotalCount() > 0 {
		s.P50, s.P99, s.Max = percentile(r.recent, 50), percentile(r.recent, 99), percentile(r.recent, 100)
		r.total.Merge(r.recent)
		r.recent.Reset()
	}
	s.Events = r.total.TotalCount() * r.stride()
}

func percentile(h *hdr.Histogram, p float64) time.Duration {
	return time.Duration(h.ValueAtPercentile(p))
}

// report sets a run's latency and rate, unless no event was timed.
func (r *latencyRecorder) report(run *reports.Run) {
	r.sampleInto(new(reports.Sample))
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.total
	if h.TotalCount() == 0 {
		return
	}
	run.Latency = &reports.Latency{
		OpenLoop: r.rate > 0, Samples: h.TotalCount(), Every: r.stride(),
		P50: percentile(h, 50), P90: percentile(h, 90), P99: percentile(h, 99),
		P999: percentile(h, 99.9), P9999: percentile(h, 99.99), Max: percentile(h, 100),
	}
	if r.rate > 0 {
		// A job that has caught up after a stall has held the rate.
		const share = 0.05
		scheduled := float64(r.last+1) / r.rate
		behind := r.lateness.Seconds()
		run.Rate = &reports.Rate{
			Offered: r.rate, Achieved: float64(r.last+1) / (scheduled + behind),
			Held: behind <= max(share*scheduled, r.jitter.Seconds()),
		}
	}
}
