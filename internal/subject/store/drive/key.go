package drive

import (
	"errors"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// onKey makes a step's call on one key.
func (c *client) onKey(s scenario.Step, key int) {
	call := &history.Call{Op: s.Op, Key: c.Case.KeyName(key), TTL: s.TTL}
	renews := false
	switch {
	case s.Op == scenario.Get:
		c.record(call, func() (err error) {
			call.Value, call.Found, err = c.store.Get(call.Key)
			return err
		})
	case s.Op == scenario.Delete:
		c.record(call, func() error { return c.store.Delete(call.Key) })
	case s.Op == scenario.Set:
		call.Value = c.nextValue(key, s.Padding)
		c.record(call, func() error { return c.store.Set(call.Key, call.Value, s.TTL) })
		renews = true
	case s.Op == scenario.Touch && c.store.Touch != nil:
		c.record(call, func() error { return c.store.Touch(call.Key, s.TTL) })
		renews = true
	case s.Op == scenario.Update && c.store.Update != nil:
		c.update(call, c.nextValue(key, s.Padding))
		renews = true
	case s.Op == scenario.GetOrLoad && c.store.GetOrLoad != nil:
		c.getOrLoad(call, c.nextValue(key, s.Padding))
		renews = !call.Found
	}
	if renews {
		c.ttls[key] = s.TTL
	}
	if renews || call.Found && c.Traits.TouchOnGet {
		c.deadlines[key] = c.now() + min(c.ttls[key], 2*c.Traits.Horizon())
	}
}

func (c *client) update(read *history.Call, value string) {
	c.record(read, func() error {
		called := false
		err := c.store.Update(read.Key, read.TTL, func(old string, found bool) string {
			read.Value, read.Found, called = old, found, true
			c.yieldToWorkers()
			return value
		})
		if err == nil && !called {
			return errors.New("it returned without calling change")
		}
		return err
	})
	c.logSet(read, value, false)
}

func (c *client) getOrLoad(read *history.Call, value string) {
	var loaded atomic.Bool // a store may load on a goroutine of its own
	c.record(read, func() error {
		got, err := c.store.GetOrLoad(read.Key, read.TTL, func() string {
			loaded.Store(true)
			c.yieldToWorkers()
			return value
		})
		if got != value {
			read.Value, read.Found = got, true
		}
		return err
	})
	// A load that lost to another worker's write may have been stored before that.
	if !read.Found || loaded.Load() && c.worker > 0 {
		c.logSet(read, value, read.Found)
	}
}

// logSet logs the half of a call that writes.
func (c *client) logSet(read *history.Call, value string, maybe bool) {
	c.log = append(c.log, &history.Call{
		Op: scenario.Set, Worker: read.Worker, Nested: read.Nested, Start: read.Start, End: read.End,
		Key: read.Key, Value: value, TTL: read.TTL, Read: read, Maybe: maybe,
	})
}

// yieldToWorkers widens the window in which a call is half done.
func (c *client) yieldToWorkers() {
	if c.worker > 0 {
		runtime.Gosched()
	}
}

// nextValue returns a value that no other write has. A padded one has its name
// at both ends, so that halves of two values make none.
func (c *client) nextValue(key, padding int) string {
	if key == scenario.BlankKey {
		return ""
	}
	c.sets++
	name := c.name + strconv.Itoa(c.sets)
	if padding <= 0 {
		return name
	}
	return name + c.Case.Padding(c.sets, padding) + name
}
