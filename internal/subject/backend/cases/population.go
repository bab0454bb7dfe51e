package cases

import (
	"cmp"
	"strings"

	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// A population is many items of one shape, in each of a case's states. Its methods are
// what can befall them, and each adds a few steps with counts, however many the items are.
type population struct {
	*builder
	// keyCount is the number of keys, and entries that of the items of each in a map, a list
	// or the timers.
	keyCount, entries          int
	keyPrefix, fieldPrefix     string
	scatterKeys, scatterFields bool
	// lifetime is the TTL of the states that have one.
	lifetime int64
	// mostTouched, if set, bounds the keys and the entries that one change or read comes to.
	mostTouched int
	// mostSubtasks bounds a rescale.
	mostSubtasks int
}

func newPopulation(b *builder, keyCount, entries int) *population {
	b.Cache = script.LargeCache
	b.Parallelism = 1
	b.longestLoop = 200
	return &population{
		builder: b, keyCount: keyCount, entries: entries, keyPrefix: "k", fieldPrefix: "f",
		scatterKeys: b.chance(2), lifetime: pick(b, 1000, 100+b.upTo64(1<<40)), mostSubtasks: 3,
	}
}

// prefix returns what makes the names of a series so long, or as short as they can be.
func prefix(length int, scatter bool) string {
	return strings.Repeat("k", max(length-len(script.Series{Scatter: scatter}.Name("", 0)), 0))
}

// hold declares a state whose values are a few bytes long, and returns it to be changed.
func (p *population) hold(kind probe.Kind, expires bool) *script.State {
	state := &p.States[p.declare(kind, p.expiringTTL())]
	state.Pad = 0
	state.TTL.Millis = p.lifetime
	if !expires || kind == probe.TimersKind {
		state.TTL = p.ttlOf(ttlSettings - 1)
	}
	return state
}

// A part is some of the keys, and some of the entries of each.
type part struct {
	keys    script.Keys
	entries int
	fields  script.Series
}

func (p *population) whole() part {
	keys := script.Keys{Count: p.keyCount, Series: script.Series{Scatter: p.scatterKeys}}
	return part{keys, p.entries, script.Series{Scatter: p.scatterFields}}
}

// some returns anything from one item to all: a range, or every few, rising or falling.
func (p *population) some() part {
	some := p.whole()
	some.keys.Count = p.narrow(&some.keys.Series, p.keyCount)
	some.entries = p.narrow(&some.fields, p.entries)
	return some
}

func (p *population) narrow(series *script.Series, all int) (count int) {
	count = max(pick(p.builder, all, all-all/8, all/2, p.upTo(all)), 1)
	count = min(count, cmp.Or(p.mostTouched, all))
	stride := pick(p.builder, 1, all/count)
	span := (count - 1) * stride
	series.From = pick(p.builder, 0, all-span-1, p.Intn(all-span))
	if p.chance(4) {
		series.From += span
		stride = -stride
	}
	if stride != 1 {
		series.Stride = stride
	}
	return count
}

// apply adds a step for each key of a part.
func (p *population) apply(keys script.Keys, s script.Step) {
	s.Keys = keys
	p.addFor(p.keyPrefix, s)
}

func (p *population) anyKey() string { return p.whole().keys.Name(p.keyPrefix, p.Intn(p.keyCount)) }
func (p *population) anyState() int  { return p.Intn(len(p.States)) }

// onFields returns a step on the entries of a part.
func (p *population) onFields(state int, op script.Op, at part) script.Step {
	return script.Step{Op: op, State: state, Field: p.fieldPrefix, Count: at.entries, Fields: at.fields}
}

// onTimers returns a step on timers that fall due about when an item of now would expire.
func (p *population) onTimers(state int, op script.Op, at part) script.Step {
	return script.Step{Op: op, State: state, Value: p.now + p.lifetime + int64(at.fields.From), Times: at.entries}
}

func (p *population) write(state int, at part) {
	s := script.Step{Op: script.Add, State: state}
	switch p.States[state].Kind {
	case probe.TimersKind:
		p.apply(at.keys, p.onTimers(state, script.SetTimer, at))
		return
	case probe.ValueKind:
		s.Op = script.Set
	case probe.MapKind, probe.ListKind:
		s = p.onFields(state, script.Fill, at)
	}
	s.Value = p.values + 1
	p.values += int64(at.keys.Count + at.entries)
	p.apply(at.keys, s)
}

func (p *population) read(state int, at part) {
	s := script.Step{Op: script.Get, State: state}
	if p.States[state].Kind == probe.MapKind {
		s = p.onFields(state, pick(p.builder, script.Get, script.Get, script.Contains), at)
	}
	p.apply(at.keys, s)
}

func (p *population) erase(state int, at part) {
	s := script.Step{Op: script.Clear, State: state}
	switch kind := p.States[state].Kind; {
	case kind == probe.TimersKind:
		s = p.onTimers(state, script.DeleteTimer, at)
	case kind == probe.MapKind && (p.keyCount == 1 || p.chance(2)):
		s = p.onFields(state, script.Remove, at)
	}
	p.apply(at.keys, s)
}

// load writes every item of every state.
func (p *population) load() {
	for state := range p.States {
		p.write(state, p.whole())
	}
}

func (p *population) readAll() {
	for state := range p.States {
		p.read(state, p.whole())
	}
}

func (p *population) rewriteSome() { p.write(p.anyState(), p.some()) }
func (p *population) readSome()    { p.read(p.anyState(), p.some()) }
func (p *population) eraseSome()   { p.erase(p.anyState(), p.some()) }

// grow writes keys or entries beyond those that there are.
func (p *population) grow() {
	more := p.some()
	if p.keyCount >= p.entries {
		more.keys.From += p.keyCount
	} else {
		more.fields.From += p.entries
	}
	p.write(p.anyState(), more)
}

// trickle writes some items over a span of time, so that their stamps differ.
func (p *population) trickle() {
	some := p.some()
	some.keys.Spread = true
	p.write(p.anyState(), some)
	p.age()
}

// change does one of everything that changes items, and reads some.
func (p *population) change() {
	p.rewriteSome()
	p.eraseSome()
	p.grow()
	p.readSome()
}

// loop goes through the whole of some maps, with a random body.
func (p *population) loop() {
	state := p.anyState()
	if p.States[state].Kind != probe.MapKind {
		p.read(state, p.some())
		return
	}
	p.sample()
	s := script.Step{Op: script.Entries, State: state}
	s.Each = pick(p.builder, "", script.EachGet, script.EachIncrement, script.EachRemoveOdd)
	keys := p.some().keys
	// A body may flush, which is too slow to do for each of many keys.
	if keys.Count <= 4 {
		s.Body = p.body(state, 1)
	}
	for i := range s.Body {
		if after := &s.Body[i].After; *after > 0 {
			*after = p.upTo(p.entries)
		}
	}
	p.apply(keys, s)
}

// revisit comes back to keys that have gone cold, each several times within one batch,
// and writes enough others in between for a small cache to evict them again.
func (p *population) revisit() {
	const window = 256 // records that a table is told of at once
	state := p.anyState()
	few := func() part {
		few := p.whole()
		few.keys.Count = min(p.upTo(window/2), p.keyCount)
		few.keys.From = p.Intn(p.keyCount - few.keys.Count + 1)
		few.entries = 1
		return few
	}
	for records, turns := 0, 0; records < 3*window && turns < 8; turns++ {
		cold, other := few(), few()
		p.write(state, cold)
		p.write(state, other)
		pick(p.builder, p.read, p.read, p.write, p.erase)(state, cold)
		records += 2*cold.keys.Count + other.keys.Count
	}
}

// sample makes a few of the keys and fields those of random steps.
func (p *population) sample() {
	p.keys = nil
	p.fields = []string{""}
	for range 1 + p.Intn(6) {
		p.keys = append(p.keys, p.anyKey())
		p.fields = append(p.fields, p.whole().fields.Name(p.fieldPrefix, p.Intn(p.entries+1)))
	}
}

// stroll takes random steps of every kind.
func (p *population) stroll() {
	p.sample()
	p.walk(1 + p.Intn(12))
}

// everywhere adds an op for enough keys to come to nearly every subtask.
func (p *population) everywhere(op script.Op) {
	keys := p.whole().keys
	keys.Count = min(keys.Count, 3*max(p.Parallelism, p.mostSubtasks))
	p.apply(keys, script.Step{Op: op})
}

func (p *population) flush() { p.everywhere(script.Flush) }
func (p *population) sweep() { p.everywhere(script.Sweep) }

// raceSweep writes items that a sweep has found, before it comes to delete them.
func (p *population) raceSweep() {
	p.everywhere(script.FindExpired)
	p.rewriteSome()
	p.everywhere(script.DeleteFound)
}

// age moves the clock by a part of the items' lifetime.
func (p *population) age() {
	p.moveBy(pick(p.builder, p.lifetime/2, p.lifetime/2+1, p.upTo64(p.lifetime)))
}

// expire rewrites some items halfway through their lifetime, and sweeps the rest at its end.
func (p *population) expire() {
	p.moveBy(p.lifetime / 2)
	p.rewriteSome()
	p.moveBy(p.lifetime - p.lifetime/2)
	pick(p.builder, p.sweep, p.sweep, p.raceSweep, p.loop)()
}

func (p *population) checkpoint() { p.addFor(p.anyKey(), script.Step{Op: script.Checkpoint}) }

func (p *population) restore() {
	p.addFor(p.anyKey(), pick(p.builder, script.Step{Op: script.Restore}, p.rescale(p.mostSubtasks)))
}

// rollBack restores a checkpoint whose snapshots were read after the items had changed.
func (p *population) rollBack() {
	p.checkpoint()
	p.change()
	p.restore()
}

// overtake is a rollBack in which one subtask takes its snapshots long after the others.
func (p *population) overtake() {
	defer func(most int) { p.mostTouched = most }(p.mostTouched)
	p.mostTouched = 500 // what follows a lag must fit in a batch
	state := p.anyState()
	p.addFor(p.anyKey(), script.Step{Op: script.Lag})
	p.write(state, p.some())
	pick(p.builder, p.flush, p.eraseSome)()
	p.checkpoint()
	p.write(state, p.some())
	pick(p.builder, p.flush, p.eraseSome)()
	p.restore()
}

// outlive changes and reads the items beside an open snapshot. Unlike the steps that a
// restore undoes, these are checked as they run, and so is what closing the snapshot leaves.
func (p *population) outlive() {
	p.checkpoint()
	p.change()
}

// runFreely lets the cleaners and the readers of snapshots race with the steps.
func (p *population) runFreely() {
	p.Background = true
	p.Batch = max(p.Batch, 64, p.keyCount/64)
}
