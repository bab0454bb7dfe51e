package harness

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const monitorInterval = 100 * time.Millisecond

// A monitor looks at a run from the side, a few times a second.
type monitor struct {
	done    chan struct{}
	running sync.WaitGroup

	mu    sync.Mutex
	looks []func()

	// resident measures the memory of the process. Unlike the runtime's own
	// figures, that includes Pebble's cache.
	resident func() int64
	peakMu   sync.Mutex
	peak     int64
}

func startMonitor(ctx context.Context) *monitor {
	m := &monitor{done: make(chan struct{})}
	self := &process.Process{Pid: int32(os.Getpid())}
	m.resident = func() int64 {
		memory, err := self.MemoryInfoWithContext(context.WithoutCancel(ctx))
		if err != nil {
			return 0
		}
		m.peakMu.Lock()
		defer m.peakMu.Unlock()
		m.peak = max(m.peak, int64(memory.RSS))
		return int64(memory.RSS)
	}
	m.also(func() { m.resident() })
	m.running.Go(func() {
		ticker := time.NewTicker(monitorInterval)
		defer ticker.Stop()
		for {
			select {
			case <-m.done:
				return
			case <-ticker.C:
				m.look()
			}
		}
	})
	return m
}

// also adds something to do at each look.
func (m *monitor) also(look func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.looks = append(m.looks, look)
}

func (m *monitor) look() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, look := range m.looks {
		look()
	}
}

// stop takes a last look, and returns the most memory that was resident.
func (m *monitor) stop() int64 {
	close(m.done)
	m.running.Wait()
	m.look()
	m.peakMu.Lock()
	defer m.peakMu.Unlock()
	return m.peak
}
