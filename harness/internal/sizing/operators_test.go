package sizing_test

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/workload"
)

// These operators each keep state in another way. They ignore the errors of reads, since
// a failed read ends the job by itself.

type click struct {
	User string
	At   int64
}

type current = keyed.Context[string, int]

// An operator declares its states in open, which returns its way to handle a record.
type operator struct {
	open    func(sub *keyed.Subtask, millis int64) func(*current) error
	millis  int64
	process func(*current) error
}

func (o *operator) Open(sub *keyed.Subtask) error {
	o.process = o.open(sub, o.millis)
	return nil
}

func (o *operator) Process(c *current, _ click) error { return o.process(c) }

// jobOf returns the workload of an operator, whose TTL or timers have a horizon.
func jobOf(open func(*keyed.Subtask, int64) func(*current) error, horizon time.Duration) workload.Workload {
	job := keyed.Job[click, string, int]{
		KeyBy: keyed.ByString(func(c click) string { return c.User }),
		Time:  func(c click) int64 { return c.At },
		Operator: func() keyed.Operator[click, string, int] {
			return &operator{open: open, millis: horizon.Milliseconds()}
		},
	}
	return workload.FromJob("job", job, func(_ *rand.Rand, i int) click { return click{"ann", int64(i)} })
}

// windows counts in tumbling windows, and leaves them behind if it leaks.
func windows(leaks bool) func(*keyed.Subtask, int64) func(*current) error {
	return func(sub *keyed.Subtask, millis int64) func(*current) error {
		counts := keyed.NewMap(sub, "counts", keyed.Int64(), keyed.Int(), keyed.Forever)
		timers := keyed.NewTimers(sub, func(_ *current, end int64) error {
			if leaks {
				return nil
			}
			return counts.Remove(end)
		})
		return func(c *current) error {
			end := c.Now() - c.Now()%millis + millis
			count, _, _ := counts.Get(end)
			return errors.Join(counts.Put(end, count+1), timers.Set(end))
		}
	}
}

// sessions collects a key's records until it is idle.
func sessions(sub *keyed.Subtask, millis int64) func(*current) error {
	records := keyed.NewList(sub, "records", keyed.Int64(), keyed.Forever)
	deadline := keyed.NewValue(sub, "deadline", keyed.Int64(), keyed.Forever)
	timers := keyed.NewTimers(sub, func(*current, int64) error {
		return errors.Join(records.Clear(), deadline.Clear())
	})
	return func(c *current) error {
		old, _, _ := deadline.Get()
		next := c.Now() + millis
		return errors.Join(timers.Delete(old), timers.Set(next), deadline.Set(next), records.Add(c.Position()))
	}
}

// batches collects a key's records for a time from the first.
func batches(sub *keyed.Subtask, millis int64) func(*current) error {
	records := keyed.NewList(sub, "records", keyed.Int64(), keyed.Forever)
	open := keyed.NewValue(sub, "open", keyed.Bool(), keyed.Forever)
	timers := keyed.NewTimers(sub, func(*current, int64) error { return errors.Join(records.Clear(), open.Clear()) })
	return func(c *current) error {
		if _, isOpen, _ := open.Get(); isOpen {
			return records.Add(c.Position())
		}
		return errors.Join(records.Add(c.Position()), open.Set(true), timers.Set(c.Now()+millis))
	}
}

// buffer keeps each record until a timer of its own.
func buffer(sub *keyed.Subtask, millis int64) func(*current) error {
	records := keyed.NewMap(sub, "records", keyed.Int64(), keyed.Int64(), keyed.Forever)
	timers := keyed.NewTimers(sub, func(_ *current, at int64) error { return records.Remove(at) })
	return func(c *current) error {
		return errors.Join(records.Put(c.Now()+millis, c.Position()), timers.Set(c.Now()+millis))
	}
}

// throttle remembers a key for a time from when it was let through.
func throttle(sub *keyed.Subtask, millis int64) func(*current) error {
	passed := keyed.NewValue(sub, "passed", keyed.Bool(), keyed.TTL{Millis: millis})
	return func(*current) error {
		if _, found, err := passed.Get(); found {
			return err
		}
		return passed.Set(true)
	}
}

// journal keeps every record for ever.
func journal(sub *keyed.Subtask, _ int64) func(*current) error {
	records := keyed.NewList(sub, "records", keyed.Int64(), keyed.Forever)
	return func(c *current) error { return records.Add(c.Position()) }
}

// swelling adds to one value, whose TTL each write renews.
func swelling(sub *keyed.Subtask, millis int64) func(*current) error {
	text := keyed.NewValue(sub, "text", keyed.String(), keyed.TTL{Millis: millis})
	return func(*current) error {
		old, _, _ := text.Get()
		return text.Set(old + "x")
	}
}
