package flink

import (
	"embed"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/keystress/keystress/engines/flink"
	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/properties/promise"
)

// examples has a case for each known difference, under its name.
//
//go:embed differences/*.json
var examples embed.FS

// A known is a difference, and what its example shows on each state backend that has it.
type known struct {
	properties.Difference
	under flink.Conditions
	shows map[flink.StateBackend]string
}

const (
	concurrentModification = "java.util.ConcurrentModificationException"
	illegalState           = "java.lang.IllegalStateException"
	storyOne               = "time-moves-in-loop"
)

func onBoth(shows string) map[flink.StateBackend]string {
	return map[flink.StateBackend]string{flink.Heap: shows, flink.RocksDB: shows}
}

func knownDifferences(backend flink.StateBackend) []known {
	return []known{{
		properties.Difference{Name: storyOne, About: "an entry can expire between a loop's step and a get of its field"},
		flink.Conditions{MovingClock: true},
		map[flink.StateBackend]string{
			flink.Heap:    "subtask 1, step 3: " + concurrentModification,
			flink.RocksDB: `entries gave {"a":null,"b":2}, and the case wants {"a":1,"b":2}`,
		},
	}, {
		properties.Difference{Name: "late-walk-erases-list", About: "walking an on-read list after its old deadline erases the list that get has just refreshed"},
		flink.Conditions{MovingClock: true},
		onBoth("get gave [], and the case wants [1]"),
	}, {
		properties.Difference{Name: "stored-object-is-shared", About: "changing an object after storing it changes the state"},
		flink.Conditions{ChangeStored: true},
		map[flink.StateBackend]string{flink.Heap: "get gave 2, and the case wants 1"},
	}, {
		properties.Difference{
			Name: "is-empty-counts-expired", About: "a map whose entries have all expired is not empty",
			Explains: countedExpired, Avoid: withoutIsEmpty,
		},
		flink.Conditions{},
		onBoth("is-empty gave false, and the case wants true"),
	}, {
		properties.Difference{
			Name: "map-order", About: "a loop does not go in the order of the fields",
			Explains: wentOutOfOrder, Avoid: withPlainLoops,
		},
		flink.Conditions{},
		onBoth(`entries gave {"b":2}, and the case wants {"ad":1}`),
	}, {
		properties.Difference{
			Name: "change-during-loop", About: "changing a map inside a loop over it throws on the heap, and derails the loop on RocksDB",
			Explains: changedDuringLoop(backend), Avoid: withPlainLoops,
		},
		flink.Conditions{},
		map[flink.StateBackend]string{
			flink.Heap:    "subtask 1, step 2: " + concurrentModification,
			flink.RocksDB: `entries gave {"f0000128":128,"f0000257":257}, and the case wants {}`,
		},
	}, {
		properties.Difference{
			Name: "expired-entry-removed-twice", About: "under return-expired, removing an expired entry through the iterator throws",
			Explains: removedTwice, Avoid: withPlainLoops,
		},
		flink.Conditions{},
		map[flink.StateBackend]string{
			flink.Heap:    "subtask 1, step 2: " + illegalState,
			flink.RocksDB: "subtask 1, step 2: " + illegalState + ": The remove operation must be called after a valid next operation.",
		},
	}, {
		properties.Difference{
			Name: "cleanup-detaches-loop", About: "cleanup swaps a map for a copy under an open loop, whose removals are then lost",
			Explains: followsDetachedLoop, Avoid: withoutCleanup,
		},
		flink.Conditions{},
		map[flink.StateBackend]string{flink.Heap: `entries gave {"b":3,"c":5}, and the case wants {}`},
	}}
}

// dialect returns how the oracle's state backend departs from the contract.
func dialect(backend flink.StateBackend, oracle *flink.Oracle) (properties.Dialect, error) {
	d := properties.Dialect{Adapt: func(c *script.Case) *script.Case {
		c = withPlainLoops(flink.Restrict(c))
		if backend == flink.Heap && slices.ContainsFunc(c.Steps, func(s script.Step) bool { return detaches(c, s) }) {
			return withoutCleanup(c)
		}
		return c
	}}
	var err error
	for _, k := range knownDifferences(backend) {
		if k.Shows = k.shows[backend]; k.Shows != "" {
			var readErr error
			k.Example, readErr = example(k.Name)
			k.On, err = oracle.Under(k.under), errors.Join(err, readErr)
			d.Differences = append(d.Differences, k.Difference)
		}
	}
	return d, err
}

func example(name string) (*script.Case, error) {
	file, err := examples.Open("differences/" + name + ".json")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cases, err := script.Read(name, file)
	if err != nil {
		return nil, err
	}
	return cases[0], nil
}

func rewritten(c *script.Case, keep func(loop, s *script.Step) bool) *script.Case {
	other := *c
	other.Steps = flink.Rewrite(c.Steps, keep)
	return &other
}

func concerns(v *promise.Violation, c *script.Case, state int) bool {
	return v.State == fmt.Sprintf("%.80q", c.States[state].Name)
}

func countedExpired(_ *script.Case, _ int, v *promise.Violation) bool {
	return v.Promise == promise.TTLVisibility && v.Expected == "empty"
}

// withoutIsEmpty leaves the wants, since is-empty changes nothing.
func withoutIsEmpty(c *script.Case) *script.Case {
	return rewritten(c, func(_, s *script.Step) bool {
		if ttl := c.States[s.State].TTL; s.Op == script.IsEmpty && ttl.Millis > 0 && !ttl.ReturnExpired {
			s.Op, s.Want = script.Tick, ""
		}
		return true
	})
}

func wentOutOfOrder(c *script.Case, step int, v *promise.Violation) bool {
	misplaced := strings.Contains(v.Problem, "skipped") || strings.Contains(v.Problem, "went backwards")
	return v.Promise == promise.Loops && misplaced && flink.DependsOnOrder(&c.Steps[step])
}

func changedDuringLoop(backend flink.StateBackend) func(*script.Case, int, *promise.Violation) bool {
	return func(c *script.Case, step int, v *promise.Violation) bool {
		loop := &c.Steps[step]
		changes := reinserts(c, loop) || slices.ContainsFunc(loop.Body, func(s script.Step) bool { return mayChange(c, loop, &s) })
		if backend == flink.Heap {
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

func removedTwice(c *script.Case, step int, v *promise.Violation) bool {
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
// map under it. From the first step that it alters, the wants no longer hold.
func withPlainLoops(c *script.Case) *script.Case {
	plain := rewritten(c, func(loop, s *script.Step) bool {
		if s.Limit = 0; reinserts(c, s) || removesAgain(c, s) {
			s.Each = ""
		}
		return loop == nil || flink.FreeOfOrder(loop, s) && !mayChange(c, loop, s)
	})
	for i := range plain.Steps {
		if !reflect.DeepEqual(plain.Steps[i], c.Steps[i]) {
			copy(plain.Steps[i:], flink.Rewrite(plain.Steps[i:], func(_, s *script.Step) bool { s.Want = ""; return true }))
			break
		}
	}
	return plain
}

// detaches reports whether a step is a loop during which the heap's cleanup may
// run, as it does at each use of the state.
func detaches(c *script.Case, loop script.Step) bool {
	usesState := loop.Each == script.EachGet || loop.Each == script.EachIncrement ||
		slices.ContainsFunc(loop.Body, func(s script.Step) bool { return s.Op.OnState() && s.State == loop.State })
	return c.Background && usesState && c.States[loop.State].TTL.Millis > 0
}

func followsDetachedLoop(c *script.Case, step int, v *promise.Violation) bool {
	return slices.ContainsFunc(c.Steps[:step+1], func(loop script.Step) bool {
		return detaches(c, loop) && loop.Key == c.Steps[step].Key && concerns(v, c, loop.State)
	})
}

func withoutCleanup(c *script.Case) *script.Case {
	other := *c
	other.Background = false
	return &other
}
