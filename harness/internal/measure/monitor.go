package measure

import (
	"context"
	"os"
	"sync"
	"time"
)

const monitorInterval = 100 * time.Millisecond

// A Monitor calls functions a few times a second, beside a run, and tracks the process's memory.
type Monitor struct {
	done    chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	onTick []func()

	// resident measures the memory of the process. Unlike the runtime's own
	// figures, that includes Pebble's cache.
	resident func() int64
	peakMu   sync.Mutex
	peak     int64
}

// StartMonitor returns a monitor, which the caller stops.
func StartMonitor(ctx context.Context) *Monitor {
	m := &Monitor{done: make(chan struct{})}
	m.resident = func() int64 {
		bytes := Resident(ctx, os.Getpid())
		m.peakMu.Lock()
		defer m.peakMu.Unlock()
		m.peak = max(m.peak, bytes)
		return bytes
	}
	m.OnTick(func() { m.resident() })
	m.running.Go(func() {
		ticker := time.NewTicker(monitorInterval)
		defer ticker.Stop()
		for {
			select {
			case <-m.done:
				return
			case <-ticker.C:
				m.tick()
			}
		}
	})
	return m
}

// OnTick adds something to do at each tick.
func (m *Monitor) OnTick(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.onTick = append(m.onTick, f)
}

func (m *Monitor) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range m.onTick {
		f()
	}
}

// Stop makes a last tick, and returns the most memory that was resident.
func (m *Monitor) Stop() int64 {
	close(m.done)
	m.running.Wait()
	m.tick()
	m.peakMu.Lock()
	defer m.peakMu.Unlock()
	return m.peak
}
