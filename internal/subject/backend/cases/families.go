// Package cases generates cases, and proposes simpler ones for shrinking.
//
// There is a family of cases for each promise, which brings about that promise's
// hazards often. Every check runs on every case all the same.
package cases

import (
	"math"
	"math/rand"
	"slices"
	"strings"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/properties/promise"
)

// A Family makes cases that put one promise to the test.
type Family struct {
	Promise promise.Promise
	small   func(*builder)
	// medium makes a case whose every size is drawn, within some thousands of items.
	medium func(*builder)
	// large, if set, makes a case that takes a good part of a second.
	large func(*builder)
	// extreme each take one size to its limit, or as far as a second or two will go.
	extreme []func(*builder)
}

// Families lists the families.
var Families = []Family{
	{promise.ModelAgreement, anyKind, anySize, hotKey, extremes(everyLength, largestValues, millionWrites)},
	{promise.Isolation, hostileBytes, longNames, nil, extremes(longestNames, manyStates, manySubtasks)},
	{promise.TTLVisibility, deadlines, expiring, nil, extremes(manyDeadlines)},
	{promise.Loops, loops, largeMaps, hugeMap, extremes(deepMap, hugeList)},
	{promise.CleanupSafe, racingSweeps, expiring, nil, extremes(resizedValues, slidingWindow)},
	{promise.CleanupComplete, churn, draining, nil, extremes(waves)},
	{promise.Delivery, stream, evicting, nil, extremes(coldKeys)},
	{promise.Timers, timers, timing, nil, extremes(manyTimers)},
	{promise.Checkpoints, restores, restoring, nil, extremes(manyCheckpoints, dirtyCache, manyKeys)},
	{promise.ErrorsSurface, failingBackend, failingLate, nil, nil},
}

func extremes(builds ...func(*builder)) []func(*builder) { return builds }

// A Reach says how large the cases of a campaign get.
type Reach int

// Each reach includes those before it.
const (
	Medium Reach = iota
	Large
	Extreme
)

// The rounds in which each size of case comes. The extreme ones start just before the end
// of the 80 rounds that go test runs, so that a bug is found by a smaller case if one
// shows it, and a short campaign stays short.
const (
	mediumEvery                = 6
	largeRound, largeEvery     = 8, 128
	extremeRound, extremeEvery = 77, 400
)

// Generate makes the family's case for a round, counted from 0.
func (f Family) Generate(random *rand.Rand, round int, reach Reach) *script.Case {
	b := newBuilder(random)
	switch extreme := round%extremeEvery - extremeRound; {
	case reach >= Extreme && extreme >= 0 && extreme < len(f.extreme):
		f.extreme[extreme](b)
	case reach >= Large && round%largeEvery == largeRound && f.large != nil:
		f.large(b)
	case round%mediumEvery == mediumEvery-1:
		f.medium(b)
	default:
		f.small(b)
	}
	return b.Case
}

func anyKind(b *builder) {
	if !b.chance(4) {
		b.declareSome(kinds, 4)
		b.walk(pick(b, 5, 20, 100, 300))
		return
	}
	for _, kind := range kinds {
		for setting := range ttlSettings {
			b.declare(kind, b.ttlOf(setting))
		}
	}
	b.walk(400)
	for state := range b.States {
		b.add(b.stepOn(state, script.Get))
	}
}

var hostileGroups = [][]string{
	{"", "\x00", "\x00\x00"},
	{"a", "a\x00", "a\x00b", "ab"},
	{"\xff", "\xff\xff", "a\xff", "b"},
	{"Aa", "BB", "AaAa", "BBBB"}, // Java's hash codes are equal in pairs
	{"\u00e9", "e\u0301", "\U0001F600", "\xf0\x9f"},
	{"k", "K", "k ", "k/", "k:1"},
	{long(300, "a"), long(300, "b"), long(255, "")},
	{long(engines.MaxKey-1, "a"), long(engines.MaxKey-1, "b"), long(engines.MaxKey-1, "")},
}

func long(n int, end string) string { return strings.Repeat("k", n) + end }

// lookalikes returns names of any length and any bytes that a sample of the bytes, a
// length or a separator would not tell apart.
func (b *builder) lookalikes() []string {
	name := make([]byte, b.upTo(engines.MaxKey))
	_, _ = b.Read(name) // it never fails
	changed := func(at int) string {
		other := slices.Clone(name)
		other[at] ^= 1 << b.Intn(8)
		return string(other)
	}
	last := len(name) - 1
	names := []string{string(name), string(name[:last]), changed(0), changed(b.Intn(len(name))), changed(last)}
	if b.chance(3) {
		mark := string([]byte{byte(b.Intn(256))})
		names = []string{"a", "a" + mark, mark + "a", "a" + mark + "a", mark}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func hostileBytes(b *builder) {
	group := func() []string {
		if b.chance(3) {
			return b.lookalikes()
		}
		return pick(b, hostileGroups...)
	}
	// With one group for all three, a key and a field can add up to another pair.
	names := group()
	b.keys = names
	b.fields = names
	if b.chance(2) {
		b.keys = slices.Concat(group(), group())
		b.fields = group()
	}
	ttl := b.ttl()
	for _, name := range names[:1+b.Intn(min(len(names), 3))] {
		state := b.declare(pick(b, kinds...), pick(b, ttl, ttl, keyed.Forever))
		b.States[state].Alias = &name
	}
	b.walk(pick(b, 10, 40, 150))
}

func deadlines(b *builder) {
	b.deadlineOdds = 2
	b.keys = b.keys[:min(len(b.keys), 2)]
	b.fields = b.fields[:2]
	b.now = pick(b, b.now, b.now, math.MinInt64, math.MaxInt64-50, math.MaxInt32-20)
	for range 1 + b.Intn(2) {
		ttl := b.expiringTTL()
		if b.chance(3) {
			ttl.Millis = pick[int64](b, 1, 1<<31, 1<<32+1, 1<<53+1, 1<<62, math.MaxInt64-1, math.MaxInt64)
		} else if b.chance(3) {
			ttl.Millis = b.upTo64(1 << pick(b, 20, 62))
		}
		b.declare(pick(b, kinds...), ttl)
	}
	b.walk(pick(b, 6, 25, 80))
}

func loops(b *builder) {
	b.keys = b.keys[:min(len(b.keys), 2)]
	b.deadlineOdds = 2
	b.declareSome([]probe.Kind{probe.MapKind}, 2)
	b.weights[script.Entries] = 12
	b.weights[script.Put] = 12
	size := pick(b, 0, 3, 3, 20, 70, 140, 300)
	length := pick(b, 8, 25)
	if b.chance(6) {
		size = 1000 + b.Intn(1200)
		length = 4
		b.Cache = pick(b, script.LargeCache, script.TinyCache)
		b.States[0].Pad = 0
	}
	// Fills overlap, so that one map has entries of several ages.
	for range 1 + b.Intn(3) {
		b.fill(0, size)
		b.add(b.stepOn(0, script.Entries))
		b.advance()
		b.walk(length / 2)
		size = b.Intn(size + 1)
	}
}

// racingSweeps stops a sweep between finding items and deleting them, and
// writes in the gap. Some cases leave the timing to the cleaner's own goroutine.
func racingSweeps(b *builder) {
	b.keys = b.keys[:min(len(b.keys), 2)]
	b.fields = b.fields[:2]
	b.Parallelism = 1
	for range 1 + b.Intn(2) {
		b.declare(pick(b, kinds...), b.expiringTTL())
	}
	b.Background = b.chance(4)
	if b.Background {
		b.walk(300)
		return
	}
	for range 1 + b.Intn(5) {
		b.walk(1 + b.Intn(6))
		b.aimAtDeadline()
		b.add(script.Step{Op: script.FindExpired})
		b.walk(b.Intn(4))
		b.add(script.Step{Op: script.DeleteFound})
	}
	b.walk(6)
}

func churn(b *builder) {
	b.keys = numberedKeys(pick(b, 2, 10, 60))
	for range 1 + b.Intn(3) {
		b.declare(pick(b, kinds...), b.expiringTTL())
	}
	b.weights[script.Sweep] += 2
	if b.chance(6) {
		b.Cache = pick(b, script.LargeCache, script.TinyCache)
		state := b.declare(pick(b, probe.MapKind, probe.ListKind), b.expiringTTL())
		b.fill(state, 1500) // several passes of the cleaner
	}
	b.walk(pick(b, 5, 30, 200))
	b.drain()
}

// stream runs several subtasks and their cleaners freely, on skewed keys.
func stream(b *builder) {
	b.Parallelism = pick(b, 2, 2, 3, 1+b.upTo(16))
	b.Background = true
	b.skewed = true
	b.keys = numberedKeys(pick(b, 4, 30, 200))
	b.declare(probe.MapKind, b.expiringTTL())
	b.declareSome(kinds, 3)
	b.weights[script.Sweep] = 0
	b.weights[script.Flush] = b.Intn(2)
	b.walk(pick(b, 20, 200, 600))
}

func timers(b *builder) {
	b.declareSome(kinds, 1)
	b.declare(probe.TimersKind, keyed.Forever)
	b.weights[script.SetTimer] = 16
	b.weights[script.DeleteTimer] = pick(b, 0, 4, 8)
	if b.chance(8) {
		b.keys = numberedKeys(300)
		b.Background = true
		b.walk(900)
	}
	b.walk(pick(b, 8, 30, 100))
}

// checkpointsWithoutRestore takes many checkpoints of very little state, and restores
// none: taking one must leave the backend and its cache as good as they were.
func checkpointsWithoutRestore(b *builder) {
	b.keys = b.keys[:1]
	b.fields = b.fields[:1]
	b.Cache = script.LargeCache
	state := b.declare(pick(b, kinds...), keyed.Forever)
	b.weights[script.Clear] = 10
	b.weights[script.Flush] = 10
	for range 30 {
		b.walk(1 + b.Intn(6))
		b.add(pick(b, script.Step{Op: script.Checkpoint}, b.stepOn(state, script.Clear)))
	}
}

func restores(b *builder) {
	if b.chance(6) {
		checkpointsWithoutRestore(b)
		return
	}
	b.keys = append(numberedKeys(pick(b, 1, 4, 20)), pick(b, hostileGroups[:5]...)...)
	b.Background = b.chance(4)
	// Two of a kind, so that a restore can mix them up.
	b.declareSome([]probe.Kind{pick(b, kinds...), pick(b, kinds...)}, 4)
	if b.chance(2) {
		b.declare(probe.TimersKind, keyed.Forever)
	}
	if b.chance(8) {
		b.Cache = pick(b, script.LargeCache, script.TinyCache)
		b.fill(b.declare(pick(b, probe.MapKind, probe.ListKind), b.ttl()), 600)
	}
	length := pick(b, 4, 15, 40)
	for range 1 + b.Intn(3) {
		if b.chance(2) {
			b.add(script.Step{Op: script.Lag})
		}
		for range b.Intn(3) {
			b.walk(1 + b.Intn(length))
			b.add(script.Step{Op: script.Checkpoint})
		}
		b.walk(b.Intn(length))
		b.add(pick(b, script.Step{Op: script.Restore}, b.rescale(9)))
	}
	b.walk(length)
}

func failingBackend(b *builder) {
	b.Parallelism = 1
	b.keys = b.keys[:1]
	b.declare(probe.MapKind, b.expiringTTL())
	b.declareSome(append(slices.Clip(kinds), probe.ListKind), 2)
	if b.chance(4) {
		b.declare(probe.TimersKind, keyed.Forever)
	}
	method := pick(b, append([]string{"next", "get"}, script.Methods...)...)
	b.Fail = &script.Failure{Method: method, Number: pick(b, 1, 1, 2, 1+b.Intn(20))}
	b.weights[script.Sweep] += 2
	b.walk(b.Intn(10))
	b.fill(0, 3)
	b.add(b.stepOn(0, script.Entries))
	b.walk(40)
}
