package drive

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// UseRealClock is the advice for a store that cannot follow the fake clock.
const UseRealClock = "declare the trait RealClock"

const probeKey = "keystressprobe"

// probe reads one key again and again while the watcher looks at what the calls
// wait for. It must find a server before any case writes to it.
func (c *client) probe() {
	if c.Traits.RealClock {
		c.checkReachable()
		return
	}
	c.probing <- struct{}{}
	call := &history.Call{Op: scenario.Probe}
	c.record(call, func() error {
		// On the fake clock, a Get that sleeps would go on for hours before the watcher is done.
		for began := c.now(); !c.probed.Load() && c.now()-began < time.Minute; runtime.Gosched() {
			if _, _, err := c.store.Get(probeKey); err != nil {
				return err
			}
			c.progress()
		}
		return nil
	})
	began := c.now()
	c.callIfOffered(scenario.Settle, c.store.Settle)
	c.note(func(result *Result) { result.NeedsFakeClock = c.now() > began })
}

// checkReachable ends the test if no call gets through, since each case would take that for bad luck.
func (c *client) checkReachable() {
	c.record(&history.Call{Op: scenario.Probe}, func() error {
		err := retry(func() error {
			_, _, err := c.store.Get(probeKey)
			return err
		})
		if isTransient(err) {
			c.end(outcome{err: fmt.Errorf("the store cannot be reached: %w", err)})
		}
		return err
	})
}

// findSocket samples the goroutines while a probe runs. A call to a server spends
// most of its time on the socket, so a few samples do, if it has run between them.
func (r *caseRun) findSocket() error {
	defer r.probed.Store(true)
	const fresh, most = 20, 500
	for taken, moved := 0, 0; taken < most && moved < fresh; taken++ {
		before := r.returns()
		time.Sleep(100 * time.Microsecond)
		if err := waitForSocket(goroutines()); err != nil {
			return err
		}
		if r.returns() > before {
			moved++
		}
	}
	return nil
}

// waitForSocket returns an error if the store waits on a socket, itself or through a
// client whose goroutines are outside the bubble.
func waitForSocket(all []goroutine) error {
	onSocket := func(g goroutine) bool { return strings.Contains(g.Stack, "\nnet.(*netFD).") }
	for _, g := range storeSide(all) {
		waitsForOutsider := g.StateIs("select", "chan ") && !g.waitsOnBubble()
		if onSocket(g) || waitsForOutsider && slices.ContainsFunc(all, onSocket) {
			return fmt.Errorf("the store waits on a socket, and what is behind that does not follow the fake clock; "+
				"%s:\n%s", UseRealClock, storeFrames(g.Stack))
		}
	}
	return nil
}
