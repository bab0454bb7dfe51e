package cases

import (
	"slices"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// An extreme case takes one size to the top, where a campaign has time for just one case.
// So it leaves to chance only what does not decide its reach: whatever is large is always
// changed, saved, restored and read.

// hotKey has 100,000 reads and writes and more on one key, for what goes wrong rarely
// or only when hot.
func hotKey(b *builder) { addUp(b, b.past(100_000)) }

func millionWrites(b *builder) { addUp(b, b.past(1<<20)) }

// addUp needs each of its writes for the final sum.
func addUp(b *builder, times int) {
	p := newPopulation(b, 1, 1)
	p.Cache = pick(b, script.LargeCache, script.TinyCache)
	p.hold(probe.ReducingKind, b.chance(2))
	p.load()
	p.Steps[0].Times = times
	p.readAll()
}

// everyLength has values just below, at and just above each power of two up to 1 MiB, and
// of every length up to a page of 4 KiB, since a backend adds bytes of its own to them.
func everyLength(b *builder) {
	p := newPopulation(b, 1, 3)
	for power := 16; power <= 1<<20; power *= 2 {
		for _, kind := range []probe.Kind{probe.ValueKind, probe.MapKind} {
			state := p.hold(kind, b.chance(2))
			state.Size, state.Pad = power-1, 2
			three := p.whole()
			if kind == probe.ValueKind {
				three.keys.Count = 3
			}
			p.write(len(p.States)-1, three)
		}
	}
	const lengths = 4200
	p.hold(probe.ValueKind, b.chance(2)).Pad = lengths - 1
	p.keyCount = lengths
	p.write(len(p.States)-1, p.whole())
	p.restore()
}

// largestValues puts the largest there are beside small ones, and in their place.
func largestValues(b *builder) {
	p := newPopulation(b, 1, 1)
	p.Cache = pick(b, script.LargeCache, script.TinyCache)
	p.hold(probe.ValueKind, b.chance(2)).Size = engines.MaxValue
	p.hold(probe.MapKind, b.chance(2)).Size = engines.MaxValue
	const value, entries = 0, 1
	key := p.anyKey()
	for _, field := range []string{"a", "z"} {
		p.addFor(key, script.Step{Op: script.Put, State: entries, Field: field})
	}
	p.addFor(key, script.Step{Op: script.Set, State: value})
	p.load()
	p.restore()
	p.addFor(key, script.Step{Op: script.Entries, State: entries})
	p.addFor(key, script.Step{Op: script.Set, State: value})
}

// resizedValues overwrites long values with longer and shorter ones, across each size at
// which a backend may start to store a value apart, or in pieces.
func resizedValues(b *builder) {
	p := newPopulation(b, 1, 1)
	for most := 1 << 11; most <= 1<<23; most *= 4 {
		for _, kind := range []probe.Kind{probe.ValueKind, probe.MapKind} {
			p.hold(kind, b.chance(2)).Pad = most
			for range 5 {
				p.write(len(p.States)-1, p.whole())
				p.read(len(p.States)-1, p.whole())
			}
		}
	}
	p.restore()
}

// longestNames has keys and fields of the greatest length, both at once, in every kind of state.
func longestNames(b *builder) {
	p := newPopulation(b, 4, 4)
	p.keyPrefix = prefix(engines.MaxKey, p.scatterKeys)
	p.fieldPrefix = prefix(engines.MaxField, p.scatterFields)
	for _, kind := range append(slices.Clip(kinds), probe.TimersKind) {
		p.hold(kind, true)
	}
	p.load()
	p.rollBack()
	p.readAll()
	p.expire()
}

// manyStates has more in one subtask than a byte can number.
func manyStates(b *builder) {
	p := newPopulation(b, 2, 2)
	p.mostSubtasks = 1
	for range b.past(256) {
		p.hold(pick(b, kinds...), b.chance(4))
	}
	p.load()
	p.rollBack()
	p.readAll()
}

// manySubtasks has the most that a job can, and the most key groups, and scales in.
func manySubtasks(b *builder) {
	p := newPopulation(b, b.past(2048), 1)
	p.KeyGroups = keygroup.Max
	p.Parallelism = script.MaxParallelism
	p.mostSubtasks = 40
	p.hold(pick(b, kinds...), true)
	p.load()
	p.rollBack()
	p.expire()
}

// manyDeadlines gives each of many maps its own, and sweeps half of them in one go.
func manyDeadlines(b *builder) {
	p := newPopulation(b, b.past(1<<16), 1)
	p.lifetime = int64(p.keyCount) << b.Intn(16)
	p.mostTouched = 2000
	p.hold(probe.MapKind, true)
	all := p.whole()
	all.keys.Spread = true
	p.write(0, all)
	p.moveBy(p.lifetime - 1)
	p.rollBack()
	p.moveBy(p.lifetime / 2)
	p.sweep()
	p.readSome()
}

// hugeMap is changed in few places, since that may cost a simple backend its whole length.
func hugeMap(b *builder) {
	p := newPopulation(b, 1, b.past(1<<17))
	p.Cache = pick(b, script.LargeCache, 512<<10)
	p.mostTouched = 300
	p.hold(probe.MapKind, true).TTL.OnRead = b.chance(4)
	p.apply(p.whole().keys, script.Step{Op: script.Fill, Field: "g", Count: 3000, Value: 1})
	p.moveBy(p.lifetime / 2)
	p.load()
	p.rollBack()
	p.moveBy(p.lifetime - p.lifetime/2)
	p.apply(p.whole().keys, script.Step{Op: script.Entries, Body: []script.Step{
		{Op: script.Flush, After: 1 + b.Intn(p.entries)},
		{Op: script.Sweep, After: 1 + b.Intn(p.entries)},
		{Op: script.Remove, After: 1 + b.Intn(p.entries), Current: true},
	}})
}

// deepMap has long fields in random order, so that a tree of them has many levels, each of
// which is split and then emptied.
func deepMap(b *builder) {
	p := newPopulation(b, 1, b.past(1<<12))
	p.scatterFields = true
	p.fieldPrefix = prefix(b.past(256), true)
	p.hold(probe.MapKind, true)
	p.load()
	p.outlive()
	p.loop()
	p.rollBack()
	p.expire()
	p.erase(0, p.whole())
	p.grow()
	p.loop()
}

func hugeList(b *builder) {
	p := newPopulation(b, 1, b.past(1<<16))
	p.mostTouched = 2000
	p.hold(probe.ListKind, true)
	p.load()
	p.age()
	p.checkpoint()
	p.grow()
	p.restore()
	p.readAll()
	p.expire()
}

// slidingWindow writes new keys as fast as old ones expire, beside a free cleaner and a
// snapshot that is being read.
func slidingWindow(b *builder) {
	const turnovers = 3
	p := newPopulation(b, b.past(1<<14), 1)
	p.runFreely()
	p.hold(probe.ValueKind, true)
	next := p.whole()
	next.keys.Spread = true
	for i := range turnovers {
		if i == turnovers-1 {
			p.checkpoint()
		}
		p.write(0, next)
		p.moveBy(p.lifetime)
		next.keys.From += p.keyCount - p.keyCount/8
	}
	p.restore()
}

// waves make a table grow, empty by deletion, grow again, and empty by expiry at one instant.
func waves(b *builder) {
	p := newPopulation(b, b.past(1<<16), 1)
	p.scatterKeys = false
	p.mostTouched = 2000
	p.hold(probe.ValueKind, true)
	p.load()
	p.flush()
	most := p.whole()
	most.keys.Count -= p.keyCount / 64
	p.erase(0, most)
	p.readSome()
	p.write(0, most)
	p.drain()
}

// coldKeys has many times the keys that its cache holds, and announces them in large batches.
func coldKeys(b *builder) {
	p := newPopulation(b, b.past(1<<16), 1)
	p.Cache = 1 << 20
	p.Batch = script.MaxBatch
	p.mostTouched = 10_000
	p.hold(probe.ReducingKind, false)
	p.load()
	p.load()
	p.revisit()
	p.outlive()
}

func manyTimers(b *builder) {
	p := newPopulation(b, b.past(1<<16), 1)
	p.scatterKeys = false
	p.mostTouched = 300
	p.hold(probe.TimersKind, false)
	p.load()
	p.rollBack()
	p.moveBy(p.lifetime)
	p.readSome()
}

// manyCheckpoints has more generations than a byte can number: of snapshots, of flushes and
// of sweeps. It also restores many times over.
func manyCheckpoints(b *builder) {
	p := newPopulation(b, 6, 2)
	p.mostSubtasks = 1
	p.hold(probe.ValueKind, true)
	p.hold(probe.MapKind, b.chance(2))
	p.load()
	for range b.past(256) {
		p.moveBy(p.lifetime / 16)
		pick(b, p.rewriteSome, p.rewriteSome, p.eraseSome)()
		p.checkpoint()
		p.rewriteSome()
		p.add(script.Step{Op: script.Sweep})
		p.add(script.Step{Op: script.Flush})
	}
	p.mostSubtasks = 3
	for range b.past(16) + 1 {
		p.rollBack()
	}
}

// dirtyCache saves over 64 MiB that have never been flushed.
func dirtyCache(b *builder) {
	p := newPopulation(b, b.past(1<<11), 1)
	p.mostTouched = 64
	p.hold(pick(b, probe.ValueKind, probe.MapKind), false).Size = 32 << 10
	p.load()
	p.rollBack()
}

// manyKeys saves half a million keys that have never been flushed. They are enough for some
// to share a hash of 32 bits, whichever hash a backend uses, and an add reads as it writes.
func manyKeys(b *builder) {
	p := newPopulation(b, b.past(1<<19), 1)
	p.scatterKeys = true
	p.keyPrefix = ""
	p.mostTouched = 2000
	p.hold(probe.ReducingKind, false)
	p.load()
	p.rollBack()
}
