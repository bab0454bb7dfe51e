package drive

import (
	"fmt"
	"runtime"
	"time"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

func (c *client) doAll(steps []scenario.Step) {
	for _, s := range steps {
		c.do(s)
	}
}

func (c *client) do(s scenario.Step) {
	switch s.Op {
	case scenario.Set, scenario.Get, scenario.Delete, scenario.Touch, scenario.Update, scenario.GetOrLoad:
		for key := s.Key; key <= s.Key+s.More; key++ {
			c.onKey(s, key)
		}
	case scenario.Scan:
		c.scan(s)
	case scenario.Keys:
		c.list(s.Op, c.store.Keys, func(key string) history.Entry { return history.Entry{Key: key} })
	case scenario.Values:
		c.list(s.Op, c.store.Values, func(value string) history.Entry { return history.Entry{Value: value} })
	case scenario.Held:
		c.held()
	case scenario.Compact:
		c.callIfOffered(s.Op, c.store.Compact)
	case scenario.Sleep, scenario.Await, scenario.Align:
		c.sleep(s)
	case scenario.Yield:
		runtime.Gosched()
	case scenario.Reopen:
		c.close()
		c.sleep(s)
		c.open()
	case scenario.Pause:
		c.pause(s)
	case scenario.Probe:
		c.probe()
	case scenario.Together:
		c.together(s)
	default:
		c.end(outcome{err: fmt.Errorf("the case has an unknown step %q", s.Op)})
	}
}

func (c *client) sleep(s scenario.Step) {
	wait := s.For
	if s.Op == scenario.Await {
		wait += c.deadlines[s.Key] - c.now()
	} else if s.Op == scenario.Align && s.For > 0 {
		wait -= (c.now() - c.openedAt) % s.For
	}
	limit := c.Traits.Horizon()
	if c.Traits.RealClock {
		limit = c.Case.RealTime - c.slept
	}
	if wait <= limit {
		time.Sleep(wait)
		c.slept += max(wait, 0)
	}
	c.progress()
}

func (c *client) scan(s scenario.Step) {
	if c.store.Scan == nil {
		return
	}
	// No case has this many keys, so a scan that gives as many goes in circles.
	const endless = 50_000
	call := c.listing(scenario.Scan)
	visit := func(key, value string) bool {
		call.Entries = append(call.Entries, history.Entry{Key: key, Value: value})
		if len(call.Entries) == s.At+1 {
			c.interrupt(call, s)
		}
		call.Stopped = call.Stopped || len(call.Entries) >= endless
		return !call.Stopped
	}
	c.record(call, func() error { return c.store.Scan(visit) })
}

// interrupt runs what a step has for the middle of its scan.
func (c *client) interrupt(scan *history.Call, s scenario.Step) {
	calls := len(c.log)
	slept := c.slept
	c.scanning = true
	c.doAll(s.Inside)
	c.scanning = false
	if len(c.log) > calls {
		scan.Overlap = history.BesideCalls
	} else if c.slept > slept && c.worker == 0 {
		scan.Overlap = history.BesideCleanup
		c.rest()
	}
	scan.Stopped = s.Stop
	c.yieldToWorkers()
}

func (c *client) listing(op scenario.Op) *history.Call {
	if c.worker > 0 {
		return &history.Call{Op: op, Overlap: history.BesideCalls}
	}
	return &history.Call{Op: op}
}

func (c *client) list(op scenario.Op, list func() ([]string, error), entry func(string) history.Entry) {
	if list == nil {
		return
	}
	call := c.listing(op)
	c.record(call, func() error {
		items, err := list()
		for _, item := range items {
			call.Entries = append(call.Entries, entry(item))
		}
		return err
	})
}

func (c *client) held() {
	if c.store.Held == nil || c.outOfPatience {
		return
	}
	call := &history.Call{Op: scenario.Held}
	c.record(call, func() (err error) {
		if c.Traits.RealClock {
			return c.heldPatiently(call)
		}
		call.Held, err = c.store.Held()
		return err
	})
}

func (c *client) open() {
	var store Store
	c.record(&history.Call{Op: scenario.Open}, func() (err error) {
		store, err = c.Open(c.dir)
		return err
	})
	c.setStore(store)
}

func (c *client) close() { c.callIfOffered(scenario.Close, c.store.Close) }

func (c *client) callIfOffered(op scenario.Op, call func() error) {
	if call != nil {
		c.record(&history.Call{Op: op}, call)
	}
}
