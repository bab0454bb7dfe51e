package cases

import (
	"slices"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// A medium case draws all its sizes, each across its powers of two, and then the order
// of what befalls its items. So any two sizes meet, and each meets every kind of step.

// The most that a medium case loads.
const (
	mediumItems = 4200
	mediumBytes = 1 << 20
)

// A recipe is what one family fixes of a medium case.
type recipe struct {
	kinds []probe.Kind
	// expires gives every state a TTL, where otherwise half have one.
	expires bool
	// longNames spends the bytes on keys and fields, where otherwise most go to values.
	longNames bool
}

// populate returns a population that is yet to be loaded.
func (b *builder) populate(r recipe) *population {
	items := pick(b, b.upTo(mediumItems), b.upTo(mediumItems), 300+b.Intn(mediumItems))
	states := pick(b, 1, 1, 2, b.upTo(min(items, 64)))
	p := newPopulation(b, max(items/states, 1), 1)
	containers := true
	for range states {
		kind := pick(b, r.kinds...)
		isKind := func(s script.State) bool { return s.Kind == kind }
		if kind != probe.TimersKind || !slices.ContainsFunc(b.States, isKind) {
			p.hold(kind, r.expires || b.chance(2))
			containers = containers && kind.HasFields()
		}
	}
	if containers {
		p.entries = pick(b, p.keyCount, b.upTo(p.keyCount), b.upTo(min(p.keyCount, 8)))
		p.keyCount /= p.entries
	}
	itemBytes := p.drawLengths(mediumBytes/items, r.longNames)
	p.drawJob()
	p.drawCache(items, itemBytes)
	return p
}

// drawLengths draws those of keys, fields and values, and returns about their sum.
func (p *population) drawLengths(most int, longNames bool) (itemBytes int) {
	nameLength := func() int {
		if longNames || p.chance(6) {
			return p.upTo(min(most, engines.MaxKey))
		}
		return 0
	}
	p.scatterFields = p.chance(2)
	p.keyPrefix = prefix(nameLength(), p.scatterKeys)
	p.fieldPrefix = prefix(nameLength(), p.scatterFields)
	longest := 0
	for i := range p.States {
		state := &p.States[i]
		switch length := pick(p.builder, p.upTo(most), max(p.upTo(most), p.upTo(most))); p.Intn(3) {
		case 0:
			state.Pad = length
		case 1:
			state.Size = max(length, script.MinSize)
			state.Pad = pick(p.builder, 0, 0, 2)
		}
		longest = max(longest, state.Size+state.Pad/2)
	}
	return len(p.keyPrefix) + len(p.fieldPrefix) + longest + 16
}

// drawCache gives next to none only for a few items, since a store is slow one item at a
// time. With less than some pages for each table, that is how it is used.
func (p *population) drawCache(items, itemBytes int) {
	const fewItems, tableBytes = 200, 96 << 10
	switch {
	case p.chance(3):
	case items < fewItems:
		p.Cache = pick(p.builder, script.NoCache, script.Cache(p.upTo(items*itemBytes)), script.TinyCache)
	default:
		p.Cache = script.Cache(max(items*itemBytes>>p.Intn(3), tableBytes*len(p.States)*p.Parallelism))
	}
}

func (p *population) drawJob() {
	const tables = 600
	if p.chance(2) {
		p.KeyGroups = p.upTo(keygroup.Max)
	}
	p.mostSubtasks = pick(p.builder, 2, 4, max(tables/16/len(p.States), 1))
	p.Parallelism = p.rescale(p.mostSubtasks).Parallelism
	// A table costs little until it is written to, so few keys can have many.
	if p.keyCount*len(p.States) < 64 && p.chance(3) {
		p.Parallelism = max(tables/len(p.States)>>p.Intn(3), 1)
		p.KeyGroups = max(p.Groups(), p.Parallelism)
	}
	if p.chance(2) {
		p.Batch = 16 * p.upTo(script.MaxBatch/16)
	}
	if p.chance(5) {
		p.runFreely()
	}
}

// live loads the items, and lets some things befall them: the favoured ones half of the time.
func (p *population) live(favoured ...func()) {
	usual := []func(){
		p.rewriteSome, p.readSome, p.eraseSome, p.grow, p.trickle, p.loop, p.revisit, p.stroll, p.stroll,
		p.flush, p.flush, p.age, p.expire, p.outlive, p.rollBack,
	}
	p.load()
	for range 2 + p.Intn(5) {
		pick(p.builder, pick(p.builder, usual, favoured)...)()
	}
	p.readAll()
}

func anySize(b *builder) {
	p := b.populate(recipe{kinds: kinds})
	p.live(p.rewriteSome, p.eraseSome, p.change, p.flush, p.restore)
}

func longNames(b *builder) {
	p := b.populate(recipe{kinds: kinds, longNames: true})
	p.live(p.change, p.stroll, p.loop, p.flush, p.restore)
}

func expiring(b *builder) {
	p := b.populate(recipe{kinds: kinds, expires: true})
	p.live(p.expire, p.expire, p.trickle, p.raceSweep, p.readSome)
}

func largeMaps(b *builder) {
	p := b.populate(recipe{kinds: []probe.Kind{probe.MapKind}})
	p.live(p.loop, p.loop, p.eraseSome, p.grow)
}

func draining(b *builder) {
	p := b.populate(recipe{kinds: kinds, expires: true})
	p.live(p.expire, p.load, p.eraseSome, p.restore)
	p.drain()
}

func evicting(b *builder) {
	p := newPopulation(b, 300+b.upTo(1000), 1)
	p.hold(pick(b, kinds...), b.chance(4)).Pad = b.upTo(512)
	p.Cache = script.TinyCache << b.Intn(3)
	p.Batch = pick(b, 0, 0, 16*b.upTo(256))
	p.live(p.revisit)
	p.revisit()
}

func timing(b *builder) {
	p := b.populate(recipe{kinds: []probe.Kind{probe.TimersKind}})
	p.live(p.trickle, p.change, p.expire, p.rollBack)
	p.moveBy(p.lifetime + int64(p.entries/2))
	p.readAll()
}

func restoring(b *builder) {
	p := b.populate(recipe{kinds: append(slices.Clip(kinds), probe.TimersKind)})
	if b.chance(2) {
		p.Parallelism = min(max(p.Parallelism, 2), p.Groups())
		p.Background = false
		p.Batch = 0
		p.load()
		p.overtake()
		p.change()
		return
	}
	p.live(p.rollBack, p.rollBack, p.outlive, p.restore)
}

// failingLate fails a call that may be in a long loop, a large sweep or a restore.
func failingLate(b *builder) {
	p := b.populate(recipe{kinds: kinds})
	p.Parallelism = 1
	p.mostSubtasks = 1
	p.Fail = &script.Failure{Method: pick(b, script.Methods...), Number: b.upTo(3 * p.keyCount * p.entries)}
	p.live(p.loop, p.expire, p.restore)
}
