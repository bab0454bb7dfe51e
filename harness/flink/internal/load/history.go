package load

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/keystress/keystress/internal/figures"
)

// A census is the live state of one subtask. Census.java takes it.
type census struct {
	Clock     int64
	States    []stateSize
	DiskBytes int64
	// TimerDelay is how far the farthest timer lies ahead, and TimersAligned says that keys share their timers' times.
	TimerDelay    int64
	TimersAligned bool

	// records is what the subtask had handled by then.
	records int64
}

type stateSize struct {
	Name, Kind        string
	TTL, Items, Bytes int64
	Estimated         bool
}

// name puts the timers in event time and those in processing time together.
func (s stateSize) name() string {
	if s.Kind == figures.TimersKind {
		return figures.TimersKind
	}
	return s.Name
}

// censuses are those of one subtask, in the order of their records, and thinned out in a long run.
type censuses []census

const (
	maxCensuses = 512
	maxSizes    = 100
)

func (cs *censuses) add(c census) {
	// A restored subtask goes back.
	*cs = slices.DeleteFunc(*cs, func(old census) bool { return old.records >= c.records })
	if len(*cs) >= maxCensuses {
		gap, kept := 2*c.records/maxCensuses, int64(math.MinInt64/2)
		*cs = slices.DeleteFunc(*cs, func(old census) bool {
			isClose := old.records-kept < gap
			if !isClose {
				kept = old.records
			}
			return isClose
		})
	}
	*cs = append(*cs, c)
}

func (cs censuses) latest() census {
	if len(cs) == 0 {
		return census{}
	}
	return cs[len(cs)-1]
}

// at interpolates a figure at some share of the subtask's records. It starts at 0.
func (cs censuses) at(share float64, figure func(census) int64) float64 {
	if len(cs) == 0 {
		return 0
	}
	records := share * float64(cs.latest().records)
	i, _ := slices.BinarySearchFunc(cs[:len(cs)-1], records, func(c census, records float64) int {
		return cmp.Compare(float64(c.records), records)
	})
	var from, before float64
	if i > 0 {
		from, before = float64(cs[i-1].records), float64(figure(cs[i-1]))
	}
	if float64(cs[i].records) == from {
		return float64(figure(cs[i]))
	}
	return before + (float64(figure(cs[i]))-before)*(records-from)/(float64(cs[i].records)-from)
}

// histories sums the censuses of an operator's subtasks, which each took at moments of its own,
// at even steps through some events, whose clock counts from a start.
// There are no more steps than the subtasks have seen.
func histories(operator string, subtasks []censuses, events, start int64) (all []figures.StateHistory) {
	byName := describeStates(subtasks)
	mostSeen := slices.MaxFunc(subtasks, func(a, b censuses) int { return len(a) - len(b) })
	steps := min(len(mostSeen), maxSizes)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		history := byName[name]
		history.Operator = operator
		sum := func(share float64, figure func(stateSize) int64) int64 {
			total := 0.0
			for _, cs := range subtasks {
				total += cs.at(share, func(c census) int64 { return c.sum(name, figure) })
			}
			return int64(math.Round(total))
		}
		for step := range steps {
			share := float64(step+1) / float64(steps)
			history.Sizes = append(history.Sizes, figures.StateSize{
				Events: int64(math.Round(share * float64(events))),
				Millis: int64(mostSeen.at(share, func(c census) int64 { return c.Clock - start })),
				Items:  sum(share, func(s stateSize) int64 { return s.Items }),
				Bytes:  sum(share, func(s stateSize) int64 { return s.Bytes }),
			})
		}
		all = append(all, history)
	}
	return all
}

func (c census) sum(name string, figure func(stateSize) int64) (total int64) {
	for _, s := range c.States {
		if s.name() == name {
			total += figure(s)
		}
	}
	return total
}

// describeStates leaves out timers that were never set, which every process function has a queue for.
func describeStates(subtasks []censuses) map[string]figures.StateHistory {
	byName := map[string]figures.StateHistory{}
	for _, c := range slices.Concat(subtasks...) {
		for _, s := range c.States {
			isTimers := s.Kind == figures.TimersKind
			if isTimers && s.Items == 0 {
				continue
			}
			h := byName[s.name()]
			h.State = figures.State{Name: s.name(), Kind: s.Kind, TTLMillis: max(h.TTLMillis, s.TTL)}
			h.Estimated = h.Estimated || s.Estimated
			if isTimers {
				h.DelayMillis = max(h.DelayMillis, c.TimerDelay)
				h.Aligned = h.Aligned || c.TimersAligned
			}
			byName[s.name()] = h
		}
	}
	return byName
}
