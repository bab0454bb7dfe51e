package sizing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A limit is one of the user's, with what the run came to.
type limit struct {
	promise promise.Promise
	// what is the quantity, as the subject of a sentence.
	what string
	// actual is negative if it was not measured.
	bound, actual float64
	isFloor       bool
	format        func(float64) string
}

// limitsOf returns the limits that are set. StateBytes is the size to hold to its limit.
func limitsOf(run *reports.Run, l settings.Limits, stateBytes int64) (set []limit) {
	p99, rate := float64(figures.Unknown), run.EventsPerSecond
	if run.Latency != nil {
		p99 = float64(run.Latency.P99)
	}
	// A paced run always ends a moment after its last event was due.
	if run.Rate != nil && run.Rate.Held {
		rate = run.Rate.Offered
	}
	bytes := func(n float64) string { return display.Size(int64(n)) }
	perSecond := func(n float64) string { return display.Count(n) + " events/s" }
	for _, candidate := range []limit{
		{promise.MaxP99, "the p99 latency", float64(l.MaxP99), p99, false, display.Nanoseconds},
		{promise.MaxState, "the state", float64(l.MaxState), float64(stateBytes), false, bytes},
		{promise.MinRate, "the throughput", l.MinRate, rate, true, perSecond},
	} {
		if candidate.bound > 0 {
			set = append(set, candidate)
		}
	}
	return set
}

// violation returns nil if the limit was kept, or not measured.
func (l limit) violation() *verdict.Violation {
	side, allowed, kept := "above", "at most ", l.actual <= l.bound
	if l.isFloor {
		side, allowed, kept = "below", "at least ", l.actual >= l.bound
	}
	if kept {
		return nil
	}
	return &verdict.Violation{
		Promise:  l.promise,
		Problem:  fmt.Sprintf("%s, %s, is %s --%s", l.what, l.format(l.actual), side, l.promise),
		Expected: allowed + l.format(l.bound), Actual: l.format(l.actual),
	}
}

// enforce adds a promise for each limit to a result that has been judged.
func enforce(result *reports.Result, limits settings.Limits, stateBytes int64) {
	var own reports.Result
	var doubts verdict.Doubts
	for _, l := range limitsOf(result.Run, limits, stateBytes) {
		own.Promises = append(own.Promises, verdict.Row(l.promise))
		switch v := l.violation(); {
		case !reachedItsEnd(result):
			doubts.Incomplete = "the run did not reach its end"
		case l.actual < 0:
			doubts.Incomplete = fmt.Sprintf("%s was not measured, so --%s was not checked", l.what, l.promise)
		case v != nil:
			own.Violations = append(own.Violations, v.Report())
		}
	}
	verdict.Judge(&own, doubts)
	result.Promises = append(result.Promises, own.Promises...)
	result.Violations = append(result.Violations, own.Violations...)
	if own.Verdict == reports.Fail || own.Verdict == reports.Inconclusive && result.Verdict.ExitStatus() == 0 {
		result.Verdict, result.Reason = own.Verdict, own.Reason
	}
}

// reachedItsEnd is false if something other than a limit has decided the verdict.
func reachedItsEnd(result *reports.Result) bool {
	return result.Run != nil && result.Events > 0 &&
		(result.Verdict.ExitStatus() == 0 || result.Verdict == reports.Inconclusive)
}

// peakBytes returns the most that the states held together. If no state's bytes are known,
// it gives the room that the backend took at the end, or else [figures.Unknown].
func peakBytes(run *reports.Run) int64 {
	totals := map[int64]int64{} // by events
	for _, h := range run.States {
		for _, s := range h.Sizes {
			if s.Bytes != figures.Unknown {
				totals[s.Events] += s.Bytes
			}
		}
	}
	if len(totals) > 0 {
		return slices.Max(slices.Collect(maps.Values(totals)))
	}
	return cmp.Or(run.State.Bytes, run.State.DiskBytes, run.State.MemoryBytes, figures.Unknown)
}
