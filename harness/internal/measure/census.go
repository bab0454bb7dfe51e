package measure

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/probe"
)

// sizesWanted is about how many times a census counts the state in a run.
const sizesWanted = 128

// A census counts what each state holds at positions of the input. All subtasks count at the
// same positions, after a sweep. So unlike the samples of a series, the sizes depend neither on
// the machine's speed nor on how far cleanup lags.
type census struct {
	first int64
	// length is the events in the run, or 0 if that is not known.
	length   int64
	position func() int64

	mu      sync.Mutex
	backend engines.Backend
	tables  map[tableID]engines.Sizer
	states  []*stateCounts
	// reached has the latest position that each subtask has counted at.
	reached []int64
}

type tableID struct {
	subtask int
	state   string
}

// stateCounts are the sums over the subtasks for one state.
type stateCounts struct {
	figures.State
	sizes     map[int64]figures.StateSize // by position
	delay     int64
	alignment int64
}

// allStates is the name under which a backend's total goes, if its tables do not count their own.
const allStates = "all states"

// newCensus is for a run from position first to end, which is 0 if it is not known.
// Position gives where the input has come to.
func newCensus(first, end int64, position func() int64) *census {
	return &census{first: first, length: max(end-first, 0), position: position, tables: map[tableID]engines.Sizer{}}
}

// next returns the position to count at after another. The steps are uneven, so that
// they cannot fall in with a job's windows and always miss them at their fullest.
func (c *census) next(position int64) int64 {
	const leastStep = 16
	// The input may end long before its limit, so the first steps are short even if there is one.
	step := min(c.length/sizesWanted, (position-c.first)/4)
	step = max(step, (position-c.first)/sizesWanted*2, leastStep)
	_, uneven := math.Modf(float64(position) * math.Phi)
	return position + int64(float64(step)*(0.5+uneven))
}

func (c *census) watchBackend(open engines.Factory) engines.Factory {
	return func(ctx context.Context, options engines.Options) (_ engines.Backend, err error) {
		c.backend, err = open(ctx, options)
		return countedBackend{c.backend, c}, err
	}
}

type countedBackend struct {
	engines.Backend
	census *census
}

func (b countedBackend) Table(spec engines.TableSpec) (engines.Table, error) {
	table, err := b.Backend.Table(spec)
	if sizer, ok := table.(engines.Sizer); ok {
		b.census.tables[tableID{spec.Subtask, spec.Name}] = sizer
	}
	return table, err
}

func (c *census) watch(s *keyed.Subtask) {
	subtask := probe.Of(s)
	c.reached = append(c.reached, c.first)
	subtask.OnPosition(c.next(c.first), func(position int64) (int64, error) {
		return c.next(position), c.count(subtask, position)
	})
	s.OnFinish(func() error { return c.count(subtask, c.position()) })
}

func (c *census) count(subtask probe.Subtask, position int64) error {
	if err := subtask.Sweep(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if position == c.reached[subtask.Index()] {
		return nil
	}
	c.reached[subtask.Index()] = position
	at := figures.StateSize{Events: position, Millis: subtask.Now()}
	total := figures.State{Name: allStates}
	uncounted := false
	for i, d := range subtask.Declarations() {
		size := at
		size.Items, size.Bytes = figures.Unknown, figures.Unknown
		activity := subtask.Activity(i)
		size.Writes = activity.Writes
		if table, ok := c.tables[tableID{subtask.Index(), d.Name}]; ok {
			size.Items, size.Bytes = table.Size()
		} else {
			uncounted = true
		}
		total.TTLMillis = max(total.TTLMillis, d.TTL.Millis)
		counts := c.countsOf(stateOf(d))
		counts.add(size)
		counts.delay = max(counts.delay, activity.Delay)
		counts.alignment += activity.Alignment
	}
	if !uncounted || subtask.Index() > 0 {
		return nil
	}
	if usage := c.backend.Usage(); usage.Items > 0 {
		at.Items, at.Bytes = usage.Items, cmp.Or(usage.Bytes, figures.Unknown)
		c.countsOf(total).add(at)
	}
	return nil
}

func stateOf(d probe.Declaration) figures.State {
	if d.Kind == probe.TimersKind {
		return figures.State{Name: "timers", Kind: figures.TimersKind}
	}
	return figures.State{Name: d.Name, Kind: string(d.Kind), TTLMillis: d.TTL.Millis}
}

func (c *census) countsOf(state figures.State) *stateCounts {
	i := slices.IndexFunc(c.states, func(s *stateCounts) bool { return s.State == state })
	if i < 0 {
		i = len(c.states)
		c.states = append(c.states, &stateCounts{State: state, sizes: map[int64]figures.StateSize{}})
	}
	return c.states[i]
}

func (s *stateCounts) add(size figures.StateSize) {
	if others, ok := s.sizes[size.Events]; ok {
		size.Millis = max(size.Millis, others.Millis)
		size.Items = max(size.Items+others.Items, figures.Unknown)
		size.Bytes = max(size.Bytes+others.Bytes, figures.Unknown)
		size.Writes += others.Writes
	}
	s.sizes[size.Events] = size
}

// histories leaves out the positions that some subtask had not come to when the job stopped.
func (c *census) histories() (histories []figures.StateHistory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reached := slices.Min(append(c.reached, math.MaxInt64))
	for _, s := range c.states {
		h := figures.StateHistory{
			State: s.State, Estimated: s.Name == allStates, DelayMillis: s.delay, Aligned: s.alignment > 0,
		}
		next := c.first
		for _, position := range slices.Sorted(maps.Keys(s.sizes)) {
			if next <= position && position < reached || position == reached {
				h.Sizes = append(h.Sizes, s.sizes[position])
				// A run of unknown length has counted far more often at its start than is of use.
				next = position + min((reached-c.first)/(2*sizesWanted), (position-c.first)/8)
			}
		}
		if len(h.Sizes) > 0 {
			histories = append(histories, h)
		}
	}
	return histories
}
