package harness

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

// A stopwatch times the events whose position is a multiple of its stride. Its
// methods may be called from any goroutine.
type stopwatch struct {
	strideBits int
	rate       float64
	due        func(position int64) time.Time // nil in a closed loop
	origin     time.Time
	readAt     [readTimes]atomic.Int64 // since origin; a ring

	mu            sync.Mutex
	total, recent *hdr.Histogram
	// last is the latest event timed, and lateness its latency.
	last     int64
	lateness time.Duration
}

func newStopwatch(events int64, rate float64, due func(int64) time.Time) *stopwatch {
	histogram := func() *hdr.Histogram { return hdr.New(100, int64(24*time.Hour), 3) }
	w := &stopwatch{strideBits: maxStrideBits, rate: rate, due: due, origin: time.Now(), total: histogram(), recent: histogram()}
	if events > 0 {
		w.strideBits = min(w.strideBits, bits.Len64(uint64(events/samplesInShortRun)))
	}
	if rate > 0 {
		w.strideBits = min(w.strideBits, bits.Len64(uint64(rate/samplesPerSecond)))
	}
	return w
}

func (w *stopwatch) stride() int64 { return 1 << w.strideBits }

// read notes that n events, from a position on, have just left the source.
func (w *stopwatch) read(position int64, n int) {
	now := int64(time.Since(w.origin))
	for i := (position + w.stride() - 1) >> w.strideBits; i<<w.strideBits < position+int64(n); i++ {
		w.readAt[i%readTimes].Store(now)
	}
}

// handled records the latency of an event whose position is a multiple of the stride.
func (w *stopwatch) handled(position int64) {
	var latency time.Duration
	if w.due != nil {
		latency = time.Since(w.due(position))
	} else {
		latency = time.Since(w.origin) - time.Duration(w.readAt[position>>w.strideBits%readTimes].Load())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.recent.RecordValue(min(max(int64(latency), 0), w.recent.HighestTrackableValue())) // in range, so it cannot fail
	if position >= w.last {
		w.last, w.lateness = position, latency
	}
}

// lap gives a sample the latencies since the previous lap, and the events so far.
func (w *stopwatch) lap(s *reports.Sample) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.recent.TotalCount() > 0 {
		s.P50, s.P99, s.Max = percentile(w.recent, 50), percentile(w.recent, 99), percentile(w.recent, 100)
		w.total.Merge(w.recent)
		w.recent.Reset()
	}
	s.Events = w.total.TotalCount() * w.stride()
}

func percentile(h *hdr.Histogram, p float64) time.Duration {
	return time.Duration(h.ValueAtPercentile(p))
}

// report sets a run's latency and rate, unless no event was timed.
func (w *stopwatch) report(run *reports.Run) {
	w.lap(new(reports.Sample))
	w.mu.Lock()
	defer w.mu.Unlock()
	h := w.total
	if h.TotalCount() == 0 {
		return
	}
	run.Latency = &reports.Latency{
		OpenLoop: w.due != nil, Samples: h.TotalCount(), Every: w.stride(),
		P50: percentile(h, 50), P90: percentile(h, 90), P99: percentile(h, 99),
		P999: percentile(h, 99.9), P9999: percentile(h, 99.99), Max: percentile(h, 100),
	}
	if w.due != nil {
		// A job that has caught up after a stall has held the rate.
		const share, jitter = 0.05, 0.02
		scheduled, behind := float64(w.last+1)/w.rate, w.lateness.Seconds()
		run.Rate = &reports.Rate{
			Offered: w.rate, Achieved: float64(w.last+1) / (scheduled + behind), Held: behind <= max(share*scheduled, jitter),
		}
	}
}
