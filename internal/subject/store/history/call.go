// Package history judges the calls that were made to a store, after the fact.
//
// Every write has a value of its own, so a read names the write that it saw, and
// no search through orderings is needed. A read is wrong only if it is wrong in
// every order that overlapping calls could have had. That is weaker than
// linearizability: two reads that overlap the same write may disagree on it.
package history

import (
	"fmt"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// A Moment is a point in a run. Calls take no time on the fake clock, so it is
// Order that tells which came first; equal ones are not ordered.
type Moment struct {
	Order int64
	Time  time.Duration // since the run began
}

// Before reports whether m is known to have come before other.
func (m Moment) Before(other Moment) bool { return m.Order < other.Order }

// Never is the end of a call on a key that failed. It may yet take effect, at any time.
var Never = Moment{Order: never, Time: forever / 4}

// A Stall is a stretch of real time in which the process did not run.
type Stall struct{ From, To time.Duration }

// An Entry is a key and its value. A list of keys or of values gives only one half.
type Entry struct{ Key, Value string }

// An Overlap is what ran beside a scan.
type Overlap string

// The kinds of overlap. BesideCalls may include cleanup too.
const (
	Alone         Overlap = ""
	BesideCleanup Overlap = "-beside-cleanup"
	BesideCalls   Overlap = "-beside-calls"
)

// A Call is one call to the store, with its answer. An update or a get-or-load is
// two: a read with that Op, and a set.
type Call struct {
	Op     scenario.Op
	Worker int  // from 1, or 0 if no workers ran
	Nested bool // made from inside a scan
	// Start and End enclose the moment at which the call took effect.
	Start, End Moment

	Entry               // what a set wrote, or a get found
	TTL   time.Duration // 0 is for ever
	Found bool

	// Read is, for the set of an update or a get-or-load, its other half.
	Read *Call
	// Maybe marks a set that may have had no effect.
	Maybe bool

	Entries []Entry
	Stopped bool // the scan was told to end early
	Overlap Overlap

	Held int
	// Failure stands in for the answer of a call that panicked or returned an error.
	Failure string
}

// Situation names the call and what ran beside it, to tell findings apart.
func (c *Call) Situation() string { return string(c.Op) + string(c.Overlap) }

// Writes reports whether the call changes its key.
func (c *Call) Writes() bool { return c.Op == scenario.Set || c.Op == scenario.Delete }

// readsKey reports whether the call asks for the value of its key.
func (c *Call) readsKey() bool {
	return c.Op == scenario.Get || c.Op == scenario.Update || c.Op == scenario.GetOrLoad
}

// moment returns the call as a line of a timeline.
func (c *Call) moment() reports.Moment {
	m := reports.Moment{
		At: c.Start.Time.Milliseconds(), Clock: c.Start.Time.String(), Kind: c.kind(), Text: c.question(),
	}
	if c.Worker > 0 {
		m.Item = fmt.Sprint("worker ", c.Worker)
	}
	if c.Nested {
		m.Text = "inside the scan: " + m.Text
	}
	if answer := c.answer(); answer != "" {
		m.Text += " -> " + answer
	}
	if c.End == Never {
		m.Text += " (outcome unknown)"
	} else if c.End.Time > c.Start.Time {
		m.Text += fmt.Sprintf(" (until %v)", c.End.Time)
	}
	return m
}

func (c *Call) kind() reports.MomentKind {
	switch {
	case c.Op == scenario.Set:
		return reports.Written
	case c.Op == scenario.Delete || c.Op == scenario.Evicted:
		return reports.Removed
	case c.readsKey() || c.Op == scenario.Held || c.lists():
		return reports.Read
	}
	return reports.Other
}

func (c *Call) question() string {
	switch c.Op {
	case scenario.Set:
		set := fmt.Sprintf("set %s = %s, TTL %v", display.Quote(c.Key), display.Quote(c.Value), c.TTL)
		if c.Read != nil {
			return fmt.Sprintf("by the %s: %s", c.Read.Op, set)
		}
		return set
	case scenario.Touch:
		return fmt.Sprintf("touch %s, TTL %v", display.Quote(c.Key), c.TTL)
	case scenario.Get, scenario.Delete, scenario.Update, scenario.GetOrLoad:
		return fmt.Sprintf("%s %s", c.Op, display.Quote(c.Key))
	case scenario.Evicted:
		return "the store evicts " + c.show(c.Entry)
	case scenario.Pause:
		return "the process is paused"
	}
	return string(c.Op)
}

func (c *Call) answer() string {
	switch {
	case c.Failure != "":
		return c.Failure
	case c.readsKey() && c.Found:
		return display.Quote(c.Value)
	case c.readsKey():
		return "absent"
	case c.Op == scenario.Held:
		return fmt.Sprint(c.Held)
	case c.lists():
		return c.listed()
	}
	return ""
}

func (c *Call) lists() bool {
	return c.Op == scenario.Scan || c.Op == scenario.Keys || c.Op == scenario.Values
}

func (c *Call) listed() string {
	const most = 6
	var parts []string
	for _, e := range c.Entries[:min(most, len(c.Entries))] {
		parts = append(parts, c.show(e))
	}
	if len(c.Entries) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(c.Entries)-most))
	}
	return "[" + strings.Join(parts, " ") + "]"
}

// show prints as much of an entry as the call gives.
func (c *Call) show(e Entry) string {
	switch c.Op {
	case scenario.Keys:
		return display.Quote(e.Key)
	case scenario.Values:
		return display.Quote(e.Value)
	}
	return display.Quote(e.Key) + "=" + display.Quote(e.Value)
}

// Timeline tells calls, which are in order of their start. Of many it keeps the last, and
// those that concern all keys.
func Timeline(calls []*Call) []reports.Moment {
	return tell(calls, nil, func(*Call) verdict.Relevance { return verdict.Unrelated })
}

// tell marks the wrong call, if there is one, as the place where the promise breaks.
func tell(calls []*Call, wrong *Call, relevance func(*Call) verdict.Relevance) []reports.Moment {
	const most = 20
	moments := make([]reports.Moment, len(calls))
	for i, c := range calls {
		moments[i] = c.moment()
		if c == wrong {
			moments[i].Kind = reports.Broken
		}
	}
	return verdict.Abridge(moments, most, func(i int) verdict.Relevance {
		switch c := calls[i]; {
		case i == len(calls)-1:
			return verdict.Final
		case c.Op == scenario.Open || c.Op == scenario.Compact || c.Op == scenario.Pause:
			return max(relevance(c), verdict.Decisive)
		default:
			return relevance(c)
		}
	})
}
