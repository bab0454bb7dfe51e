package drive

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// A client is one goroutine that calls the store, with its own record of the calls.
type client struct {
	*caseRun
	worker int // from 1, or 0 for the client that runs the case
	// name sets the client's values apart from all others, and sets counts them.
	name string
	sets int
	// forks counts the workers that the client has started.
	forks int
	// unordered, if not 0, is the Order that all the client's calls start at.
	unordered int64
	scanning  bool
	slept     time.Duration
	log       []*history.Call
	// deadlines and ttls say when to wake for a key. No verdict rests on them.
	deadlines map[int]time.Duration
	ttls      map[int]time.Duration
}

func (c *client) moment() history.Moment {
	if c.unordered != 0 {
		return history.Moment{Order: c.unordered, Time: c.now()}
	}
	return history.Moment{Order: c.order.Add(1), Time: c.now()}
}

// record makes a call and logs it.
func (c *client) record(call *history.Call, invoke func() error) {
	call.Worker = c.worker
	call.Nested = c.scanning
	call.Start = c.moment()
	c.log = append(c.log, call)
	defer func() {
		if cause := recover(); cause != nil {
			call.Failure = fmt.Sprintf("panic: %q", fmt.Sprint(cause))
			call.End = c.moment()
			c.end(outcome{violation: c.failed(call, promise.NoPanic, storeFrames(string(debug.Stack())))})
		}
	}()
	err := invoke()
	call.End = c.moment()
	if err != nil {
		c.recordError(call, err)
	}
	c.progress()
}

// recordError ends a run on the fake clock. A server fails a call now and then, so
// there the run goes on, with the call's outcome unknown.
func (c *client) recordError(call *history.Call, err error) {
	call.Failure = fmt.Sprintf("error: %q", err)
	if c.Prefix == "" || call.Op == scenario.Open {
		c.end(outcome{violation: c.failed(call, promise.NoError, "")})
	}
	call.Found = false
	if call.Key != "" || call.Op == scenario.Settle {
		call.End = history.Never
	}
	if isTransient(err) {
		return
	}
	if _, known := c.failedBefore.LoadOrStore(call.Situation(), true); !known {
		violation := c.failed(call, promise.NoError, "")
		c.note(func(result *Result) { result.Violations = append(result.Violations, violation) })
	}
}

func (c *client) failed(call *history.Call, broken promise.Promise, stack string) *verdict.Violation {
	return &verdict.Violation{
		Promise: broken, Situation: call.Situation(), Detail: stack, Timeline: c.timeline(c.log...),
		Problem: fmt.Sprintf("at %v, %s ended in %s", c.now(), call.Op, call.Failure),
	}
}

// progress tells the watcher that the run is not stuck.
func (c *client) progress() { c.returned[c.worker%len(c.returned)].Add(1) }

// commit ends a step of the case: it lets the store come to rest, so that a case
// without workers repeats, and hands the step's calls over to be judged.
func (c *client) commit() {
	changes := func(call *history.Call) bool { return call.Writes() || call.Op == scenario.Touch }
	if c.store.Settle != nil && slices.ContainsFunc(c.log, changes) {
		settle := &history.Call{Op: scenario.Settle}
		c.record(settle, c.store.Settle)
		for _, call := range c.log {
			if changes(call) && call.End != history.Never {
				call.End = settle.End
			}
		}
	}
	c.rest()
	sortByStart(c.log)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, c.log...)
	c.log = nil
}

func (c *client) together(s scenario.Step) {
	var running sync.WaitGroup
	workers := make([]*client, len(s.Workers))
	start := c.moment()
	begin := make(chan struct{})
	for i, steps := range s.Workers {
		worker := c.fork(i + 1)
		workers[i] = worker
		if s.Unordered {
			worker.unordered = start.Order
		}
		running.Go(func() {
			<-begin
			for range s.Repeats + 1 {
				worker.doAll(steps)
			}
		})
	}
	close(begin)
	running.Wait()
	for _, worker := range workers {
		c.log = append(c.log, worker.log...)
		c.slept = max(c.slept, worker.slept)
		for key, deadline := range worker.deadlines {
			if deadline > c.deadlines[key] {
				c.deadlines[key] = deadline
				c.ttls[key] = worker.ttls[key]
			}
		}
	}
}

func (c *client) fork(worker int) *client {
	c.forks++
	return &client{
		caseRun: c.caseRun, worker: worker, name: fmt.Sprintf("%s%d.", c.name, c.forks), slept: c.slept,
		deadlines: maps.Clone(c.deadlines), ttls: maps.Clone(c.ttls),
	}
}
