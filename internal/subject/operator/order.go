package operator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/multiset"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

func (s *Subject[E]) timeOf(r Record[E]) int64 {
	at, _ := s.target.Time(r.Event)
	return at
}

// inTimeOrder returns records in the order of their events' times, and at those times.
func (s *Subject[E]) inTimeOrder(records []Record[E]) []Record[E] {
	sorted := slices.Clone(records)
	for i := range sorted {
		sorted[i].At = s.timeOf(sorted[i])
	}
	slices.SortStableFunc(sorted, func(a, b Record[E]) int { return cmp.Compare(a.At, b.At) })
	return sorted
}

// arriveLate holds some records back by less than the lateness, often by as much as
// that allows. Events of the same time stay in their order.
func (s *Subject[E]) arriveLate(random *rand.Rand, records []Record[E]) []Record[E] {
	arrivals := s.inTimeOrder(records)
	var previous Record[E]
	for i, r := range arrivals {
		switch {
		case i > 0 && r.At == s.timeOf(previous):
			arrivals[i].At = previous.At
		case random.Intn(4) == 0:
			arrivals[i].At = addTime(r.At, s.input.Lateness-1)
		case random.Intn(3) == 0:
			arrivals[i].At = addTime(r.At, random.Int63n(s.input.Lateness))
		}
		previous = arrivals[i]
	}
	slices.SortStableFunc(arrivals, func(a, b Record[E]) int { return cmp.Compare(a.At, b.At) })
	return arrivals
}

// orderIndependent compares each key's outputs with those that it has when all
// records are on time. Which record or timer emits an output may differ.
func (x *check[E]) orderIndependent() *verdict.Violation {
	sorted := x.inTimeOrder(x.Records)
	onTime, err := x.runOn(x.target, sorted, variation{})
	if err != nil {
		return nil
	}
	late, err := x.run(variation{})
	// Timers that renew themselves must have run for as long in both.
	if err == nil && len(onTime.pending)+len(late.pending) > 0 {
		end := run{end: max(onTime.end, late.end)}
		onTime, _ = x.runOn(x.target, sorted, end.like(variation{}))
		late, err = x.run(end.like(variation{}))
	}
	if errors.Is(err, ErrNoAnswer) {
		return nil
	}
	how := fmt.Sprintf("when records come less than %s late", display.Millis(x.input.Lateness))
	v := &verdict.Violation{
		Promise: promise.OrderIndependent,
		Detail: "Likely cause: the operator takes a record for the latest because it came last, or closes a window " +
			"before its late records can have come. Go by the events' own times, " +
			"and wait for the lateness before emitting.",
	}
	if err != nil {
		v.Problem, v.Actual = "the operator fails "+how, err.Error()
		return v
	}
	if slices.ContainsFunc(x.Records, func(r Record[E]) bool { return r.At > x.timeOf(r) }) {
		x.witness(recordLate, min(onTime.outputCount(), 1))
	}
	for _, key := range keysOf(late, onTime) {
		name := key.name()
		if want, got, differ := resultsDiffer(onTime.Outputs[name], late.Outputs[name]); differ {
			if x.differenceIsDropped(sorted, run{end: max(onTime.end, late.end)}) {
				return nil
			}
			v.Problem, v.Key = "a key's outputs are different "+how, key.Shown
			v.Expected, v.Actual = want+", as when all are on time", got
			return v
		}
	}
	return nil
}

// differenceIsDropped reports whether the operators that follow make the same of both
// runs' outputs. Flink's sum takes all other fields from the first record to arrive,
// which does no harm if the next map leaves those out.
func (x *check[E]) differenceIsDropped(sorted []Record[E], end run) bool {
	if !x.traits.External {
		return false
	}
	followed := end.like(variation{Setup: Setup{FollowOutputs: true}})
	onTime, onTimeErr := x.runOn(x.target, sorted, followed)
	late, lateErr := x.runOn(x.target, x.Records, followed)
	// With the same outputs in another order there is nothing to drop.
	all := func(r run) []Output { return slices.Concat(slices.Collect(maps.Values(r.Outputs))...) }
	differ := len(without(all(onTime), all(late)))+len(without(all(late), all(onTime))) > 0
	return onTimeErr == nil && lateErr == nil && differ && onTime.Results == late.Results
}

// resultsDiffer compares outputs as sets. Those that all come from timers must also
// be in one order, since time decides that.
func resultsDiffer(a, b []Output) (inA, inB string, differ bool) {
	onlyA, onlyB := without(a, b), without(b, a)
	if len(onlyA)+len(onlyB) > 0 {
		return showUnmatched(onlyA), showUnmatched(onlyB), true
	}
	fromRecord := func(o Output) bool { return !o.Origin.Timer }
	if slices.ContainsFunc(slices.Concat(a, b), fromRecord) || slices.EqualFunc(a, b, Output.sameValue) {
		return "", "", false
	}
	return firstDifference(a, b, Output.sameValue)
}

// without returns the outputs of a that are left when each of b has taken an equal one.
func without(a, b []Output) []Output {
	return multiset.Without(a, b, func(o Output) string { return o.Exact })
}

func showUnmatched(outputs []Output) string {
	if len(outputs) == 0 {
		return "no such output"
	}
	return showFirst(outputs)
}
