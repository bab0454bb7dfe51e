package drive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// These waits are counted in polls. So time in which this process does not run, for a
// pause or on a busy machine, is not held against the store.
const (
	// hangLimit may pass with no call returning, besides the time that the case sleeps.
	hangLimit = 20 * time.Second
	// reclaimLimit is how long a janitor may be behind with its work.
	reclaimLimit = 5 * time.Second
	// slowPoll is for when no verdict needs stalls measured. Dozens of processes poll at once.
	slowPoll = 200 * time.Millisecond
)

// runOnRealClock starts the case, and waits for it to end or to hang.
func (r *caseRun) runOnRealClock(ctx context.Context) outcome {
	r.began = time.Now()
	before := goroutines()
	go func() {
		r.runSteps()
		if r.Prefix == "" || r.OnlyRemove {
			r.end(outcome{}) // other cases look for leaks
		}
		isStores := func(g goroutine) bool {
			return !g.isHarness() && !slices.ContainsFunc(before, func(old goroutine) bool { return old.ID == g.ID })
		}
		wait := max(time.Second, r.Traits.Pace(), r.Traits.ReclaimWithin)
		r.end(outcome{violation: leak(isStores, time.Sleep, 0, wait/100, wait/10, wait, wait), closed: true})
	}()

	every := slowPoll
	if r.Traits.Resolution+r.Traits.Linger > 0 {
		every = min(max(r.Traits.Lateness()/20, pollEvery), slowPoll)
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	patience := int((hangLimit + r.Case.RealTime) / every)
	var progress int64
	for still, awake := 0, r.now(); still < patience; still++ {
		select {
		case end := <-r.ended:
			r.noteStall(awake, every)
			return end
		case <-ctx.Done():
			return outcome{err: ctx.Err()}
		case <-ticker.C:
		}
		awake = r.noteStall(awake, every)
		if n := r.returns(); n != progress {
			progress, still = n, 0
		}
	}
	inCall := slices.DeleteFunc(goroutines(), func(g goroutine) bool { return !g.inStore() })
	return r.hang("deadlock", fmt.Sprintf("no call returned in %v", hangLimit), inCall)
}

// noteStall records the time since the watcher was last awake, if it is well over a poll, and returns the time.
func (r *caseRun) noteStall(awake, poll time.Duration) time.Duration {
	now := r.now()
	if now-awake > 2*poll {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stalls = append(r.stalls, history.Stall{From: awake, To: now})
	}
	return now
}

// isTransient reports whether an error is one that a network or a busy server gives now and then.
func isTransient(err error) bool {
	var network net.Error
	return errors.As(err, &network) && network.Timeout() || errors.As(err, new(*net.OpError)) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// retry makes a call until it succeeds, a few times at most.
func retry(call func() error) error {
	const tries = 8
	err := call()
	for try := 1; try < tries && err != nil; try++ {
		err = call()
	}
	return err
}

// heldPatiently counts again while the count is too high, since no janitor is on time on a busy machine.
func (c *client) heldPatiently(call *history.Call) error {
	c.mu.Lock()
	calls := slices.Concat(c.calls, c.log)
	c.mu.Unlock()
	for range reclaimLimit / slowPoll {
		var err error
		call.Held, err = c.store.Held()
		call.End = c.moment()
		if err != nil || !history.Overdue(c.Traits, calls, call) {
			return err
		}
		time.Sleep(slowPoll)
	}
	c.outOfPatience = true
	return nil
}

// checkStartsEmpty refuses an adapter that counts the keys of others.
func (c *client) checkStartsEmpty() {
	if c.Prefix == "" {
		return
	}
	c.held()
	if len(c.log) > 0 && c.log[0].Held > 0 {
		c.end(outcome{err: fmt.Errorf("before any write, Held gave %d; with RealClock it must count only "+
			"the keys that start with the base name of the folder that it was opened in", c.log[0].Held)})
	}
	c.commit()
}

// awaitEvictions gives a store that tells of evictions late the time to do so.
func (c *client) awaitEvictions() {
	if c.store.OnEvict != nil {
		time.Sleep(min(c.Traits.Pace(), time.Second))
		c.rest()
	}
}

// removeKeys deletes every key that the case may have written. If it cannot, the parent tries again.
func (c *client) removeKeys() {
	remove := func(key string) error {
		defer c.progress()
		return retry(func() error { return c.store.Delete(key) })
	}
	c.record(&history.Call{Op: scenario.Remove}, func() error {
		failed := slices.ContainsFunc(c.Case.WrittenKeys(), func(key string) bool { return remove(key) != nil })
		removed := !failed && (c.store.Settle == nil || c.store.Settle() == nil)
		c.note(func(result *Result) { result.Removed = removed })
		return nil
	})
}

// isHarness is true for a goroutine of this package, or of package testing.
func (g goroutine) isHarness() bool {
	return strings.Contains(g.Stack, "\n"+ownFrame) || strings.Contains(g.Stack, "\ntesting.")
}
