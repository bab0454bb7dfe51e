package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// tuneCollector keeps garbage near a fixed amount, unless GOGC says otherwise. By
// default the heap grows to twice what is live, which would make nonsense of
// --memory for a large state, and collects too often for a small one.
func tuneCollector() (stop func()) {
	const garbage, leastPercent, mostPercent = 64 << 20, 10, 400
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for current := 0; ; {
			metrics.Read(live)
			// Each change stops the world, so small ones are not made.
			percent := min(max(int(100*garbage/(live[0].Value.Uint64()+1))/10*10, leastPercent), mostPercent)
			if percent != current {
				debug.SetGCPercent(percent)
				current = percent
			}
			select {
			case <-done:
				return
			case <-ticker.C:
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
