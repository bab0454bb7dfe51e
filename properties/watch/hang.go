package watch

import (
	"fmt"
	"regexp"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/keystress/keystress/properties/promise"
)

// await counts looks instead of reading the clock, so that time during which the
// process was suspended does not count against it.
func await(done <-chan struct{}, progress func() int64, patience, limit time.Duration) *promise.Violation {
	const looks = 10
	interval := patience / looks
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var last int64
	var stalled, blocked int
	for {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		if now := progress(); now != last {
			last, stalled, blocked = now, 0, 0
			continue
		}
		all := stacks()
		if stalled, blocked = stalled+1, blocked+1; anyBusy(all) {
			blocked = 0
		}
		switch {
		case blocked >= looks:
			return hang(fmt.Sprintf("deadlock: every goroutine has been blocked for %v", patience), all)
		case limit > 0 && time.Duration(stalled)*interval >= limit:
			return hang(fmt.Sprintf("a call has not returned after %v", limit), all)
		}
	}
}

func hang(problem string, stacks []string) *promise.Violation {
	return &promise.Violation{Promise: promise.NoHang, Problem: problem, Detail: strings.Join(stacks, "\n\n")}
}

// stacks returns the stack of each goroutine but the caller's, which comes first
// in the dump, and the one that waits for signals in a system call.
func stacks() []string {
	var dump strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // a Builder cannot fail
	var others []string
	for _, stack := range strings.Split(strings.TrimSpace(dump.String()), "\n\n")[1:] {
		if !strings.Contains(stack, "os/signal.") {
			others = append(others, stack)
		}
	}
	return others
}

// blockedState matches a goroutine that only another one, or a timer, can wake.
var blockedState = regexp.MustCompile(`^goroutine \d+[^[]*\[(chan |select|sync\.|semacquire|coroutine)`)

func anyBusy(stacks []string) bool {
	for _, stack := range stacks {
		if !blockedState.MatchString(stack) {
			return true
		}
	}
	return false
}
