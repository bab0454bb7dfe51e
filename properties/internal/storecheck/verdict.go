package storecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keystress/keystress/properties/internal/storecheck/history"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/properties/watch"
)

// promises are those that a store is held to, in the order of the report.
var promises = []promise.Promise{
	promise.Isolation, promise.Deletion, promise.LatestWrite, promise.TTLVisibility, promise.Retention,
	promise.Scans, promise.Reclaiming, promise.Reopening,
	promise.NoError, promise.NoPanic, promise.NoHang, promise.NoLeak, promise.NoRace,
}

// A Verdict is what a campaign says of one promise.
type Verdict struct {
	Promise  promise.Promise
	Failures []*Failure
	// NotChecked says why the promise does not apply, if it does not.
	NotChecked string
	// Witnesses has the count of each hazard that the promise needs to pass.
	Witnesses []Witness
}

// A Witness is how often a hazard occurred.
type Witness struct {
	Hazard history.Hazard
	Count  int
}

// Inconclusive reports whether nothing broke the promise, but nothing may have tried to.
func (v Verdict) Inconclusive() bool {
	return len(v.Failures) == 0 && slices.ContainsFunc(v.Witnesses, func(w Witness) bool { return w.Count == 0 })
}

// Evidence lists the witnesses.
func (v Verdict) Evidence() string {
	var parts []string
	for _, w := range v.Witnesses {
		parts = append(parts, fmt.Sprintf("%d %s", w.Count, w.Hazard))
	}
	return strings.Join(parts, "; ")
}

// Verdicts returns a verdict on every promise.
func (r *Report) Verdicts() []Verdict {
	var verdicts []Verdict
	for _, p := range promises {
		v := Verdict{Promise: p, NotChecked: r.notChecked(p)}
		v.Failures = slices.DeleteFunc(r.Failures(), func(f *Failure) bool { return f.Promise != p })
		if v.NotChecked == "" {
			for _, hazard := range r.hazards(p) {
				v.Witnesses = append(v.Witnesses, Witness{hazard, r.witnesses[hazard]})
			}
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func (r *Report) notChecked(p promise.Promise) string {
	switch {
	case p == promise.Retention && r.traits.Evicts:
		return "the store has the trait Evicts"
	case p == promise.Scans && !r.offers.Scan && !r.offers.Lists:
		return "it needs Scan, Keys or Values"
	case p == promise.Reclaiming && (!r.offers.Held || r.traits.ReclaimWithin == 0):
		return "it needs Held and the trait ReclaimWithin"
	case p == promise.Reopening && !r.traits.Durable:
		return "it needs the trait Durable"
	case p == promise.NoRace && !watch.RaceDetector:
		return "it needs go test -race"
	}
	return ""
}

func (r *Report) hazards(p promise.Promise) []history.Hazard {
	scans := []history.Hazard{history.EntryListed, history.ListedBesideCalls}
	if r.offers.Scan && r.traits.CallsInScan {
		scans = append(scans, history.ExpiredDuringScan)
	}
	return map[promise.Promise][]history.Hazard{
		promise.Isolation:     {history.ValueTraced},
		promise.Deletion:      {history.ReadAfterDelete},
		promise.LatestWrite:   {history.ReadAfterOverwrite},
		promise.TTLVisibility: {history.ReadExpired, history.ReadJustExpired},
		promise.Retention:     {history.ReadLive, history.ReadLastMoment, history.ReadRevived},
		promise.Scans:         scans,
		promise.Reclaiming:    {history.OverdueCounted},
		promise.Reopening:     {history.ReadAfterReopen},
		promise.NoError:       {history.CallReturned},
		promise.NoPanic:       {history.CallReturned},
		promise.NoHang:        {history.ConcurrentCall},
		promise.NoLeak:        {history.Closed},
		promise.NoRace:        {history.ConcurrentCall},
	}[p]
}
