package scenario

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// A shape is a family of cases.
type shape struct {
	keys  []int // how many keys, one of these
	steps func(*generator) []Step
}

// shapes are used in rotation, so that even a short run has each.
var shapes = []shape{
	{[]int{1, 2, 3}, (*generator).walk},
	{[]int{3, 5, 12}, (*generator).walk},
	{[]int{4, 16, 64}, (*generator).load},
	{[]int{2, 3, 4}, (*generator).contention},
	{[]int{1, 2, 4}, (*generator).walk},
	{[]int{20, 130, 600}, (*generator).growAndShrinkTwice},
	{[]int{8, 100, 400}, (*generator).sweepRace},
	{[]int{2, 3, 4}, (*generator).contention},
}

// These are run once in a hundred cases.
var (
	// manyKeys has more keys than the batches and pages of most stores.
	manyKeys = shape{[]int{12_000}, (*generator).growAndShrink}
	// manyRoundTrips takes its place on the real clock.
	manyRoundTrips = shape{[]int{1200}, (*generator).growAndShrink}
	waves          = shape{[]int{12_000}, (*generator).waves}
)

// pausedShapes make the janitor late, which takes the real clock.
var pausedShapes = []shape{
	{[]int{4, 16, 64}, (*generator).writeAheadOfJanitor},
	{[]int{8, 64, 200}, (*generator).missSweeps},
}

// A Profile is all that decides which cases suit a store.
type Profile struct {
	Traits
	Offers
	// Pauses allows cases that pause the process, and so take seconds of real time.
	Pauses bool
}

// shapeOf returns the shape of a campaign's case number index, and whether it pauses.
func (p Profile) shapeOf(index int) (s shape, paused bool) {
	// The paused cases come early, so that they wait while the others run.
	early := index%200 >= 8 && index%200 < 16
	switch {
	case early && p.Pauses && (p.RealClock || p.sweepPeriod() <= longestPause):
		return pausedShapes[index%len(pausedShapes)], true
	case p.RealClock && index%100 == 16:
		return manyRoundTrips, false
	case !p.RealClock && index%100 == 99:
		return manyKeys, false
	case !p.RealClock && index%100 == 98:
		return waves, false
	}
	return shapes[index%len(shapes)], false
}

// Generate returns a campaign's case number index, from 0.
func Generate(ctx context.Context, profile Profile, index int, seed int64) (Case, error) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	shape, paused := profile.shapeOf(index)
	var realTime time.Duration
	if profile.RealClock {
		realTime = 1500*time.Millisecond + 3*profile.Pace() + profile.Lateness() + profile.ReclaimWithin
	} else if paused {
		realTime = longestPause
		profile.RealClock = true
	}
	g, err := newGenerator(ctx, random, profile, shape.keys[random.IntN(len(shape.keys))])
	if err != nil {
		return Case{}, err
	}
	steps := append(shape.steps(g), g.audit()...)
	return Case{OddKeys: !g.PlainKeys && g.oneIn(3), Bulky: g.bulky, RealTime: realTime, Steps: steps}, nil
}

// walk applies random patterns of steps to a few keys, one after another.
func (g *generator) walk() []Step {
	patterns := []func() []Step{g.calls}
	for _, pattern := range []func() []Step{
		g.calls, g.atDeadline, g.atDeadline, g.revive, g.idle, g.changeTTL, g.busyScan, g.busyScan, g.maintain, g.audit,
	} {
		if !g.oneIn(3) {
			patterns = append(patterns, pattern)
		}
	}
	var steps []Step
	for range 10 + g.IntN(30) {
		steps = append(steps, pick(g, patterns...)()...)
	}
	if g.keys != g.MaxKeys && g.oneIn(3) {
		steps = append(steps, g.set(BlankKey), g.listing(), Step{Op: Get, Key: BlankKey})
	}
	return steps
}

func (g *generator) calls() []Step { return []Step{g.call(), g.call(), g.call()} }

// atDeadline does something to a key at its deadline, and looks again a little later.
func (g *generator) atDeadline() []Step {
	key := g.key()
	get := Step{Op: Get, Key: key}
	steps := []Step{g.set(key)}
	if g.oneIn(2) {
		// A janitor that sweeps in batches keeps an entry until its younger neighbour is due.
		steps = append(steps, Step{Op: Sleep, For: g.Pace() / pick[time.Duration](g, 10, 1000, 1000)},
			g.set((key+1)%g.keys))
	}
	return slices.Concat(steps, []Step{g.awaitDeadline(key)}, pick(g, []Step{get}, []Step{g.renew(key)}, g.audit()),
		[]Step{g.sleep(), get})
}

// revive writes over an entry that has just expired, with any kind of TTL. Nothing
// of the old entry may stick to the new one.
func (g *generator) revive() []Step {
	key := g.key()
	get := Step{Op: Get, Key: key}
	write := g.write(key)
	write.TTL = pick(g, write.TTL, g.extremeTTL())
	if g.ZeroTTLKeeps && g.oneIn(3) {
		write.TTL = 0
	}
	return []Step{
		{Op: Delete, Key: key}, {Op: Set, Key: key, TTL: g.shortTTL()}, {Op: Await, Key: key, For: g.Lateness() + 1},
		write, get, g.sleep(), get,
	}
}

// idle leaves the store to its janitor.
func (g *generator) idle() []Step { return []Step{g.overdue(g.key()), {Op: Held}, g.listing()} }

// changeTTL gives a key another TTL, and sees which of the two the store acts on.
func (g *generator) changeTTL() []Step {
	key := g.key()
	first := g.set(key)
	second := g.renew(key)
	if g.oneIn(2) {
		first.TTL = g.extremeTTL()
	}
	return []Step{
		first, g.sleep(), second, pick(g, g.overdue(key), g.awaitDeadline(key)), {Op: Held}, {Op: Get, Key: key},
	}
}

// busyScan interrupts a scan with calls, with the janitor, or for good.
func (g *generator) busyScan() []Step {
	scan := Step{Op: Scan, At: g.IntN(min(g.keys, 4))}
	switch {
	case !g.CallsInScan || g.oneIn(6):
		scan.Stop = true
	case g.oneIn(2):
		scan.Inside = []Step{g.overdue(g.IntN(g.keys))}
	default:
		scan.Inside = pick(g, g.calls()[:1], g.calls(), []Step{g.onSome(Step{Op: Delete})}, []Step{g.listing()},
			[]Step{g.onAll(g.renew(0))})
	}
	return []Step{g.onSome(g.set(0)), g.sleep(), g.set(g.key()), g.onSome(g.set(0)), scan, g.onAll(Step{Op: Get})}
}

// maintain compacts the store or reopens it, after which old values tend to return.
func (g *generator) maintain() []Step {
	step := Step{Op: Compact}
	if g.Durable && !g.oneIn(3) {
		step = Step{Op: Reopen, For: pick(g, 0, g.sleep().For)}
	}
	return []Step{step, pick(g, g.sleep(), g.awaitDeadline(g.key()), g.listing()), g.onAll(Step{Op: Get})}
}

func (g *generator) growAndShrinkTwice() []Step {
	return slices.Concat(g.growAndShrink(), g.audit(), g.growAndShrink())
}

// growAndShrink grows the store and shrinks it, by deletion and then by expiry.
func (g *generator) growAndShrink() []Step {
	return slices.Concat(
		[]Step{g.onAll(g.set(0)), g.sleep(), g.onSome(Step{Op: Delete}), g.onSome(g.set(0)), g.listing()},
		pick(g, g.maintain, g.busyScan)(),
		[]Step{pick(g, g.overdue(0), g.awaitDeadline(0))},
	)
}

// load is skewed traffic from several workers while time passes.
func (g *generator) load() []Step {
	together := Step{Op: Together, Repeats: g.IntN(12), Unordered: g.oneIn(2)}
	for range 2 + g.IntN(3) {
		var steps []Step
		for range 3 + g.IntN(6) {
			steps = append(steps, g.calls()...)
			steps = append(steps, pick(g, Step{Op: Yield}, Step{Op: Yield}, g.listing(), g.listing(), g.align(),
				g.awaitDeadline(g.key())))
		}
		together.Workers = append(together.Workers, steps)
	}
	if g.oneIn(3) {
		together.Workers = append(together.Workers, []Step{g.align(), {Op: Compact}})
	}
	return slices.Concat([]Step{g.onAll(g.set(0)), together}, g.audit(), g.maintain(), g.idle())
}

// contention runs tight loops on very few keys, for windows a few instructions wide.
func (g *generator) contention() []Step {
	together := Step{Op: Together, Repeats: 400, Workers: [][]Step{{g.listing(), g.listing()}, {g.onAll(g.set(0))}}}
	for range 1 + g.IntN(2) {
		together.Workers = append(together.Workers,
			pick(g, g.calls(), []Step{g.onAll(Step{Op: Get})}, []Step{{Op: Scan}}))
	}
	if g.Update && g.oneIn(2) {
		update := []Step{g.onAll(Step{Op: Update, TTL: g.lastingTTL()})}
		together.Workers = append(together.Workers, update, update)
	}
	if g.RealClock {
		together.Repeats = 40 // each call may be a round trip
	}
	return []Step{g.onAll(g.set(0)), together}
}

// sweepRace rewrites expired keys at the very instants when the janitor may be
// removing them, and then looks for the new values.
func (g *generator) sweepRace() []Step {
	fill := g.onAll(Step{Op: Set, TTL: g.shortTTL()})
	steps := []Step{fill}
	for range 4 {
		wait := []Step{pick(g, g.awaitDeadline(0), Step{Op: Await}), g.align()}[:1+g.IntN(2)]
		steps = append(steps, Step{Op: Together, Workers: [][]Step{
			slices.Concat(wait, []Step{pick(g, Step{Op: Yield}, Step{Op: Sleep}), fill}),
			slices.Concat(wait, []Step{pick(g, g.listing(), g.onSome(Step{Op: Get}), g.onSome(fill))}),
		}}, Step{Op: Sleep, For: fill.TTL / 4}, g.onAll(Step{Op: Get}))
	}
	return steps
}

// waves grow the store and cut it back, again and again, with large entries. On
// disk that pushes old values down through the levels, while the deletes and the
// expired values that must go on hiding them are merged above.
func (g *generator) waves() []Step {
	g.bulky = !g.PlainKeys
	count := 3
	if g.Durable {
		count = pick(g, 8, 12, 16)
	}
	run := func(s Step, most int) Step {
		s.More = most/2 + g.IntN(most/2+1)
		s.Key = g.IntN(g.keys - s.More)
		return s
	}
	lasting := Step{Op: Set, TTL: g.lastingTTL(), Padding: 300}
	steps := []Step{g.onAll(lasting)}
	for range count {
		lasting.Padding = pick(g, 30, 300, 300)
		steps = append(steps,
			run(Step{Op: Delete}, g.keys/3), run(Step{Op: Set, TTL: g.shortTTL(), Padding: 300}, g.keys/12),
			g.sleep(), run(lasting, g.keys/3), Step{Op: Sleep, For: g.Pace()})
		if g.oneIn(3) {
			steps = append(steps, g.maintain()[0])
		}
		steps = append(steps, run(Step{Op: Get}, g.keys/4))
	}
	return steps
}
