package drive

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A hang is told by what the goroutines wait for, or by the processor time that
// they burn, and never by the time on the wall, which a busy machine stretches.
const (
	pollEvery = 10 * time.Millisecond
	// lockedPolls is how many polls in a row must find everything locked.
	lockedPolls = 3
	// outsiderPolls takes its place if the test has goroutines outside the
	// bubble, since one of them may hold the lock.
	outsiderPolls = 300
	// spinLimit is the processor time that may pass with no call returning and
	// the fake clock still.
	spinLimit = 5 * time.Second
	// giveUpPolls ends a run that waits for the outside world, with no verdict.
	giveUpPolls = 12_000
)

// A stall is a stretch without progress.
type stall struct {
	progress      int64
	cpu           time.Duration // when it began
	polls, locked int
}

// superviseFakeClock is the bubble's first goroutine. It starts the case, and finds calls
// that wait for ever while the fake clock runs on.
func (r *caseRun) superviseFakeClock() {
	r.began = time.Now()
	go func() {
		r.runSteps()
		left := leak(goroutine.startedByStore, synctest.Sleep, 0, max(time.Minute, 10*r.Traits.Pace()))
		r.end(outcome{violation: left, closed: true})
	}()
	patience := time.Hour + 2*r.Traits.Horizon()
	last := r.returns()
	since := r.now()
	for r.now()-since < patience {
		time.Sleep(max(r.Traits.Pace(), time.Second))
		if n := r.returns(); n != last {
			last = n
			since = r.now()
		}
		r.clockTicks.Add(1)
	}
	r.end(r.hang("deadlock", fmt.Sprintf("no call returned in %v of fake time", patience), storeSide(goroutines())))
}

// runOnFakeClock starts the case in a bubble, and waits for it to end or to hang.
func (r *caseRun) runOnFakeClock(ctx context.Context) outcome {
	// A finalizer runs outside the bubble, and kills the process if it touches a
	// channel from inside. So collect garbage only when memory demands it.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(1 << 30)

	go r.Bubble(r.superviseFakeClock)
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	current := stall{progress: -1}
	for {
		select {
		case end := <-r.ended:
			return end
		case <-ctx.Done():
			return outcome{err: ctx.Err()}
		case <-r.probing:
			if err := r.findSocket(); err != nil {
				return outcome{err: err}
			}
		case <-ticker.C:
		}
		if progress := r.returns() + r.clockTicks.Load(); progress != current.progress {
			current = stall{progress: progress, cpu: cpuTime()}
		} else if end, hung := r.poll(&current); hung {
			return end
		}
	}
}

func (r *caseRun) poll(s *stall) (end outcome, hung bool) {
	// Polling takes processor time too, which is not the store's.
	before := cpuTime()
	all := goroutines()
	s.cpu += cpuTime() - before
	s.polls++
	s.locked++
	if !allLocked(all) {
		s.locked = 0
	}
	outsiders := slices.ContainsFunc(all, func(g goroutine) bool {
		return !g.inBubble() && !g.StateIs("chan receive")
	})
	switch {
	case s.locked >= outsiderPolls || s.locked >= lockedPolls && !outsiders:
		return r.locked(all), true
	case cpuTime()-s.cpu > spinLimit && slices.ContainsFunc(all, spins):
		return r.hang("spin", fmt.Sprintf("no call returned in %v of processor time", spinLimit), storeSide(all)), true
	case s.polls >= outsiderPolls && waitForSocket(all) != nil:
		return outcome{err: waitForSocket(all)}, true
	case s.polls >= giveUpPolls:
		return outcome{err: fmt.Errorf("for %v the store has waited for something outside the fake clock, "+
			"such as a goroutine that was started before it was opened; %s:\n%s",
			giveUpPolls*pollEvery, UseRealClock, stacks(storeSide(all)))}, true
	}
	return outcome{}, false
}

func spins(g goroutine) bool { return g.inBubble() && g.StateIs("runn") }

// allLocked reports whether nothing in the bubble can move, nor can its clock.
func allLocked(all []goroutine) bool {
	return slices.ContainsFunc(all, func(g goroutine) bool { return g.inBubble() && g.waitsForLock() }) &&
		!slices.ContainsFunc(all, func(g goroutine) bool { return g.inBubble() && !g.waitsOnBubble() })
}

func (r *caseRun) locked(all []goroutine) outcome {
	if slices.ContainsFunc(storeSide(all), goroutine.mayWaitForClock) {
		return r.hang("frozen-clock",
			"inconclusive: a goroutine waits for a lock while another may be waiting for time to pass. "+
				"If that one holds the lock, only the fake clock is stuck; if not, this is a deadlock", storeSide(all))
	}
	problem := "a goroutine waits for a lock, and none can run to release it"
	inScan := func(g goroutine) bool { return strings.Contains(g.Stack, ownFrame+"(*client).interrupt") }
	if slices.ContainsFunc(all, inScan) {
		problem += "; a scan is open, so see whether the store really has the trait CallsInScan"
	}
	return r.hang("deadlock", problem, storeSide(all))
}

func (r *caseRun) hang(situation, problem string, inStore []goroutine) outcome {
	timeline := r.timeline()
	last := reports.Moment{Clock: "then", Kind: reports.Broken, Text: "the next step never ended"}
	if len(timeline) > 0 {
		last.At = timeline[len(timeline)-1].At
	}
	return outcome{violation: &verdict.Violation{
		Promise: promise.NoHang, Situation: situation, Problem: problem,
		Timeline: append(timeline, last), Detail: stacks(inStore),
	}}
}

// storeSide returns the goroutines that are in the store, with the idle ones last.
func storeSide(all []goroutine) []goroutine {
	var stuck, idle []goroutine
	for _, g := range all {
		switch {
		case !g.inBubble() || !g.inStore():
		case g.waitsOnBubble() && !g.waitsForLock():
			idle = append(idle, g)
		default:
			stuck = append(stuck, g)
		}
	}
	return append(stuck, idle...)
}
