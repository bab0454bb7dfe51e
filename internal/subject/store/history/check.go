package history

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

type checker struct {
	traits  scenario.Traits
	calls   []*Call
	stalls  []Stall
	keys    []string // in order of their first write, so that a verdict repeats
	logs    map[string]keyLog
	byValue map[string]*write
	opened  *Call // the latest opening before the call being judged
	paused  bool  // whether a pause came before it

	findings  []*verdict.Violation
	witnesses map[string]int64
}

// Check returns the first finding of each name, and the hazards that occurred.
// The calls have all returned, and they and the stalls are in order of their start.
func Check(traits scenario.Traits, calls []*Call, stalls ...Stall) ([]*verdict.Violation, map[string]int64) {
	h := newChecker(traits, calls, stalls)
	for _, call := range calls {
		h.witnesses[CallReturned.Name]++
		h.witnessIf(call.Worker > 0, ConcurrentCall)
		switch {
		case call.Failure != "":
		case call.Op == scenario.Open:
			h.opened = call
		case call.Op == scenario.Pause:
			h.paused = true
		case call.Op == scenario.Evicted:
			h.eviction(call)
		case call.readsKey():
			h.get(call)
		case call.Op == scenario.Held:
			h.held(call)
		case call.lists():
			h.listing(call)
		}
	}
	return h.findings, h.witnesses
}

func newChecker(traits scenario.Traits, calls []*Call, stalls []Stall) *checker {
	h := &checker{
		traits: traits, calls: calls, stalls: stalls, opened: &Call{},
		logs: map[string]keyLog{}, byValue: map[string]*write{}, witnesses: map[string]int64{},
	}
	h.indexWrites()
	for _, call := range calls {
		h.attach(call)
	}
	for _, log := range h.logs {
		for _, w := range log {
			w.first = h.firstDeadline(w)
		}
	}
	return h
}

func (h *checker) indexWrites() {
	for _, call := range h.calls {
		if !call.Writes() {
			continue
		}
		if h.logs[call.Key] == nil {
			h.keys = append(h.keys, call.Key)
		}
		w := &write{Call: call, first: h.given(call)}
		h.logs[call.Key] = append(h.logs[call.Key], w)
		if call.Op == scenario.Set {
			h.byValue[call.Value] = w
		}
	}
	for _, log := range h.logs {
		log.link()
	}
}

// attach notes a call on the writes that it tells something of.
func (h *checker) attach(call *Call) {
	w := h.byValue[call.Value]
	switch {
	case call.Op == scenario.Touch || h.traits.TouchOnGet && call.readsKey() && call.End == Never:
		for touched := range h.logs[call.Key].current(call) {
			touched.renewals = append(touched.renewals, call)
		}
	case call.Op == scenario.Evicted && w != nil:
		w.evicted = true
	case call.Found && w != nil && w.Key == call.Key:
		w.hits = append(w.hits, call)
		if h.traits.TouchOnGet {
			w.renewals = append(w.renewals, call)
		}
	}
}

// A wrongAnswer is the calls that make up a violation, before it is put into words.
type wrongAnswer struct {
	promise   promise.Promise
	situation string
	// detail, if set, follows the situation in the finding's name.
	detail string
	read   *Call
	key    string
	// cause is the write that the answer is at odds with, if there is one.
	cause *write
	// proof is a later call that shows the answer to be wrong.
	proof *Call
}

func (h *checker) report(wrong wrongAnswer, format string, args ...any) {
	finding := &verdict.Violation{Promise: wrong.promise, Situation: wrong.situation}
	if finding.Situation == "" {
		finding.Situation = string(wrong.read.Op)
	}
	if wrong.detail != "" {
		finding.Situation += "/" + wrong.detail
	}
	if slices.ContainsFunc(h.findings, func(f *verdict.Violation) bool { return f.Name() == finding.Name() }) {
		return
	}
	finding.Problem = fmt.Sprintf("at %v, %s ", wrong.read.Start.Time, wrong.read.Op) + fmt.Sprintf(format, args...)
	finding.Timeline = h.timeline(wrong)
	h.findings = append(h.findings, finding)
}

// timeline shows what led to a wrongAnswer. Of a long history it shows only what
// concerns the key, and what ran during the read.
func (h *checker) timeline(wrong wrongAnswer) []reports.Moment {
	relevant := []*Call{wrong.read, wrong.proof}
	if wrong.cause != nil {
		relevant = append(relevant, wrong.cause.Call)
	}
	calls := slices.DeleteFunc(slices.Clone(h.calls), func(c *Call) bool {
		return wrong.read.End.Before(c.Start) && !slices.Contains(relevant, c)
	})
	return tell(calls, wrong.read, func(c *Call) verdict.Relevance {
		switch {
		case slices.Contains(relevant, c):
			return verdict.Final
		case c.Key == wrong.key && c.Key != "":
			return verdict.SameKey
		case wrong.key == "" || !c.Start.Before(wrong.read.Start):
			return verdict.Unrelated
		}
		return verdict.Routine
	})
}

func (h *checker) reopenedSince(w *write) bool { return w.End.Before(h.opened.Start) }

// circumstance tells apart the ways in which an entry comes to expire at the wrong
// time. They have causes of their own, so one must not hide another.
func (h *checker) circumstance(w *write, read *Call) string {
	// The first TTL whose milliseconds overflow 32 bits.
	const long = math.MaxInt32 * time.Millisecond
	var history string
	switch {
	case read.Op != scenario.Get:
		return "" // gets show each of them
	case h.deadlineAt(w, read).touched:
		return "touched"
	case w.TTL > long:
		return "long-ttl"
	case w.previous == nil || w.previous.Op == scenario.Delete:
		history = "new-key"
	case h.expired(w.previous, w.Call):
		history = "over-expired"
	default:
		history = "overwrite"
	}
	if w.TTL == 0 {
		return history + "-without-ttl"
	}
	return history
}
