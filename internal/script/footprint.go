package script

import (
	"fmt"

	"github.com/keystress/keystress/internal/probe"
)

// The limits on what a case expands to, in bytes.
const (
	gib        = 1 << 30
	maxHeld    = gib
	maxWritten = 16 * gib
)

// What it takes to keep track of an item, and of a state for one key group, in bytes.
const (
	itemOverhead  = 64
	stateOverhead = 256
)

// CheckSize fails for a case that is past the limits on the bytes that it may
// hold or write. [Read] gives no such case.
func (c *Case) CheckSize() error {
	// Nearly every case is so far from the limits that the rough bound settles it.
	rough := newFootprint(c)
	rough.rough = true
	if rough.addAll(c.Steps) == nil {
		return nil
	}
	return newFootprint(c).addAll(c.Steps)
}

func (f *footprint) addAll(steps []Step) error {
	for i := range steps {
		if err := f.add(&steps[i]); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

// A footprint bounds from above the bytes of a case's steps, without running
// them. It supposes that nothing is removed or expires, and that every value has
// its full pad. The numbers are floats because nested loops multiply them.
type footprint struct {
	states        []State
	held, written float64
	keys          map[string]bool
	// idleGroups is the fewest key groups that can still be without a key.
	idleGroups   int
	longestField int
	// slots has the number of items in each slot, which a later write replaces.
	slots map[slot]float64
	// items has the number of items of each state and key.
	items map[stateKey]float64
	// ofAnyKey has, by state, the most items that one key can have, and ofSeries the most
	// that it can have from steps with Keys, whose keys are not told apart.
	ofAnyKey, ofSeries []float64
	// A rough footprint is never smaller, and remembers no keys or slots. It supposes
	// that each key and each slot is new, and that a loop meets the items of all keys.
	rough bool
}

type stateKey struct {
	state int
	key   string
	keys  Keys
}

// A slot is a value, an entry of a map, or all the entries of a fill.
type slot struct {
	stateKey
	field  string
	isFill bool
	fields Series
}

// A loop is the one whose body a step is in.
type loop struct {
	state   int
	entries float64
}

func newFootprint(c *Case) *footprint {
	return &footprint{
		states: c.States, idleGroups: c.Groups(),
		keys: map[string]bool{}, slots: map[slot]float64{}, items: map[stateKey]float64{},
		ofAnyKey: make([]float64, len(c.States)), ofSeries: make([]float64, len(c.States)),
	}
}

// add takes the next step, and fails if that is one too many.
func (f *footprint) add(s *Step) error {
	if s.Keys.Count > 0 || f.addKey(s.Key) {
		groups := min(s.records(), f.idleGroups)
		f.idleGroups -= groups
		f.held += float64(groups * len(f.states) * stateOverhead)
	}
	f.addRuns(s, s, 1, loop{})
	const problem = `the case may %s %.4g GiB, which is past the limit of %d GiB; lower "pad", "count" or "times"`
	switch {
	case f.held > maxHeld:
		return fmt.Errorf(problem, "hold", f.held/gib, maxHeld/gib)
	case f.written > maxWritten:
		return fmt.Errorf(problem, "write", f.written/gib, maxWritten/gib)
	}
	return nil
}

func (f *footprint) addKey(key string) (isNew bool) {
	if f.rough {
		return true
	}
	isNew = !f.keys[key]
	f.keys[key] = true
	return isNew
}

// addRuns adds a step that is run some number of times in each record of the top step.
func (f *footprint) addRuns(s, top *Step, runs float64, in loop) {
	if !s.Op.OnState() {
		return
	}
	runs = min(runs*float64(max(s.Times, 1)), maxCalls)
	at := stateKey{s.State, top.Key, top.Keys}
	records := float64(top.records())
	kind := f.states[s.State].Kind
	size := f.itemSize(s, top)
	if s.Current {
		size += float64(f.longestField)
	}
	f.longestField = max(f.longestField, len(s.Field))
	switch items := itemsWritten(s, kind); {
	case s.Op == Entries:
		f.addLoop(s, top, f.mostItems(at), runs)
	case items > 0:
		f.written += records * runs * items * size
		added := f.itemsAdded(s, at, items, runs, in)
		f.addItems(at, added)
		f.held += records * added * (itemOverhead + size)
	}
}

func (f *footprint) mostItems(at stateKey) float64 {
	if f.rough || at.keys.Count > 0 {
		return f.ofAnyKey[at.state]
	}
	return f.items[at] + f.ofSeries[at.state]
}

func (f *footprint) addItems(at stateKey, items float64) {
	f.ofAnyKey[at.state] += items
	switch {
	case at.keys.Count > 0:
		f.ofSeries[at.state] += items
	case !f.rough:
		f.items[at] += items
	}
}

func (f *footprint) addLoop(s, top *Step, entries, runs float64) {
	// A loop may come to the entries that its own body adds.
	in := loop{s.State, entries + entriesPut(s.Body, s.State)}
	visited := in.entries
	if s.Limit > 0 {
		visited = min(visited, float64(s.Limit))
	}
	if s.Each == EachIncrement {
		f.written += float64(top.records()) * min(runs*visited, maxCalls) * f.itemSize(s, top)
	}
	for i := range s.Body {
		if inner := &s.Body[i]; inner.After > 0 {
			f.addRuns(inner, top, runs, in)
		} else {
			f.addRuns(inner, top, runs*visited, in)
		}
	}
}

// entriesPut counts the fields that a body names in its writes of a map.
func entriesPut(body []Step, state int) (entries float64) {
	for i := range body {
		s := &body[i]
		if s.Op.OnState() && s.State == state && !s.Current {
			entries += itemsWritten(s, probe.MapKind)
		}
		entries += entriesPut(s.Body, state)
	}
	return entries
}

// itemSize is the most bytes of key, field and value that a step's item has.
func (f *footprint) itemSize(s, top *Step) float64 {
	// A list's position, a timer's time and the number of a series all fit in this.
	const suffix = 8
	size := len(top.Key) + len(s.Field) + suffix
	if top.Keys.Count > 0 {
		size += suffix
	}
	state := f.states[s.State]
	if state.Kind == probe.AggregatingKind || state.Kind == probe.TimersKind {
		state = State{}
	}
	return float64(size + state.longest())
}

// itemsWritten is for one run of a step.
func itemsWritten(s *Step, kind probe.Kind) float64 {
	switch {
	case s.Op == Fill || s.Op == Put && s.Count > 0:
		return float64(s.Count)
	case takesValues(kind, s.Op):
		return float64(len(s.Values))
	case takesValue(kind, s.Op) && s.Op != DeleteTimer:
		return 1
	}
	return 0
}

// itemsAdded returns how many of the items that a step writes replace no other.
func (f *footprint) itemsAdded(s *Step, at stateKey, items, runs float64, in loop) float64 {
	switch {
	case s.Op == SetTimer:
		return float64(max(s.Times, 1))
	case f.states[s.State].Kind == probe.ListKind && s.Op != Set:
		return items * runs
	case s.Current && at.state == in.state:
		return 0
	case s.Current:
		return min(runs, in.entries)
	case f.rough:
		return items
	}
	target := slot{at, s.Field, s.Count > 0, s.Fields}
	before := f.slots[target]
	f.slots[target] = max(before, items)
	return f.slots[target] - before
}
