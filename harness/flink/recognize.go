package flink

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// How each known difference is recognized in a violation, and kept out of a case.

func rewritten(c *script.Case, keep func(loop, s *script.Step) bool) *script.Case {
	other := *c
	other.Steps = jvm.Rewrite(c.Steps, keep)
	return &other
}

func concerns(v *verdict.Violation, c *script.Case, state int) bool {
	return v.State == display.Quote(c.States[state].Name)
}

func countedExpired(_ *script.Case, _ int, v *verdict.Violation) bool {
	return v.Promise == promise.TTLVisibility && v.Expected == "empty"
}

// withoutIsEmpty leaves the wants, since is-empty changes nothing.
func withoutIsEmpty(c *script.Case) *script.Case {
	return rewritten(c, func(_, s *script.Step) bool {
		if ttl := c.States[s.State].TTL; s.Op == script.IsEmpty && ttl.Millis > 0 && !ttl.ReturnExpired {
			s.Op = script.Tick
			s.Want = ""
		}
		return true
	})
}

func wentOutOfOrder(c *script.Case, step int, v *verdict.Violation) bool {
	misplaced := strings.Contains(v.Problem, "skipped") || strings.Contains(v.Problem, "went backwards")
	return v.Promise == promise.Loops && misplaced && jvm.DependsOnOrder(&c.Steps[step])
}

func changedDuringLoop(backend jvm.StateBackend) func(*script.Case, int, *verdict.Violation) bool {
	return func(c *script.Case, step int, v *verdict.Violation) bool {
		loop := &c.Steps[step]
		changes := reinserts(c, loop) ||
			slices.ContainsFunc(loop.Body, func(s script.Step) bool { return mayChange(c, loop, &s) })
		if backend == jvm.Heap {
			return changes && v.Actual == concurrentModification
		}
		return changes && concerns(v, c, loop.State)
	}
}

// reinserts reports whether a loop may put back an expired entry that its step has removed.
func reinserts(c *script.Case, loop *script.Step) bool {
	return loop.Each == script.EachIncrement && c.States[loop.State].TTL.ReturnExpired
}

// removesAgain reports whether a loop may remove such an entry once more.
func removesAgain(c *script.Case, loop *script.Step) bool {
	return loop.Each == script.EachRemoveOdd && c.States[loop.State].TTL.ReturnExpired
}

func removedTwice(c *script.Case, step int, v *verdict.Violation) bool {
	return removesAgain(c, &c.Steps[step]) && strings.HasPrefix(v.Actual, illegalState)
}

// mayChange reports whether a step in a loop's body may add to the loop's map or
// remove from it, or write an entry that the loop has yet to reach. Even a read
// may, of an entry that has expired.
func mayChange(c *script.Case, loop, s *script.Step) bool {
	ttl := c.States[loop.State].TTL
	switch {
	case s.Op == script.Entries && s.State != loop.State:
		return true // its own body may
	case !s.Op.OnState() || s.State != loop.State || s.Op == script.IsEmpty:
		return false
	case s.Op == script.Get || s.Op == script.Contains:
		return !s.Current && ttl.Millis > 0
	default:
		return s.Op != script.Put || !s.Current || ttl.ReturnExpired || loop.Each == script.EachRemoveOdd
	}
}

// withPlainLoops keeps of each loop what neither depends on order nor changes the
// map under it.
func withPlainLoops(c *script.Case) *script.Case {
	return withoutStaleWants(c, rewritten(c, func(loop, s *script.Step) bool {
		s.Limit = 0
		if reinserts(c, s) || removesAgain(c, s) {
			s.Each = ""
		}
		return loop == nil || jvm.FreeOfOrder(loop, s) && !mayChange(c, loop, s)
	}))
}

// withoutStaleWants drops an altered case's wants from its first altered step on.
// They no longer hold there, and the model still checks every answer.
func withoutStaleWants(original, altered *script.Case) *script.Case {
	for i, s := range altered.Steps {
		if !reflect.DeepEqual(s, original.Steps[i]) {
			copy(altered.Steps[i:], jvm.Rewrite(altered.Steps[i:],
				func(_, s *script.Step) bool {
					s.Want = ""
					return true
				}))
			break
		}
	}
	return altered
}

// detaches reports whether a step is a loop during which the heap's cleanup may
// run, as it does at each use of the state.
func detaches(c *script.Case, loop script.Step) bool {
	usesState := loop.Each == script.EachGet || loop.Each == script.EachIncrement ||
		slices.ContainsFunc(loop.Body, func(s script.Step) bool { return s.Op.OnState() && s.State == loop.State })
	return c.Background && usesState && c.States[loop.State].TTL.Millis > 0
}

func followsDetachedLoop(c *script.Case, step int, v *verdict.Violation) bool {
	return slices.ContainsFunc(c.Steps[:step+1], func(loop script.Step) bool {
		return detaches(c, loop) && loop.Key == c.Steps[step].Key && concerns(v, c, loop.State)
	})
}

func withoutCleanup(c *script.Case) *script.Case {
	other := *c
	other.Background = false
	return &other
}

func reducedAtEndOfTime(c *script.Case, step int, v *verdict.Violation) bool {
	reduces := func(s script.Step) bool { return s.Op == script.Add && c.States[s.State].Kind == probe.ReducingKind }
	s := c.Steps[step]
	return s.At == math.MaxInt64 && v.Actual == nullPointer && anyStep(s, reduces)
}

func anyStep(s script.Step, holds func(script.Step) bool) bool {
	return holds(s) || slices.ContainsFunc(s.Body, func(inner script.Step) bool { return anyStep(inner, holds) })
}

func beforeEndOfTime(c *script.Case) *script.Case {
	return withoutStaleWants(c, rewritten(c, func(_, s *script.Step) bool {
		s.At = min(s.At, math.MaxInt64-1)
		return true
	}))
}
