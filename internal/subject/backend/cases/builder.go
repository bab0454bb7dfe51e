package cases

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand"
	"slices"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

var kinds = []probe.Kind{probe.ValueKind, probe.ListKind, probe.MapKind, probe.ReducingKind, probe.AggregatingKind}

var subtaskOps = []script.Op{script.Sweep, script.Flush, script.FindExpired, script.DeleteFound}

// A builder writes a case, step by step.
type builder struct {
	*script.Case
	*rand.Rand

	keys, fields []string
	skewed       bool
	// weights differ from case to case, and some are zero: a bug that needs a map
	// to grow is missed if every case may also clear it.
	weights map[script.Op]int
	// One step in deadlineOdds goes to an earlier item's deadline; 0 for none.
	deadlineOdds int
	// longestLoop, if set, is the most entries that a random loop visits.
	longestLoop int

	now    int64
	values int64
}

func newBuilder(random *rand.Rand) *builder {
	b := &builder{Case: new(script.Case), Rand: random, weights: map[script.Op]int{}, deadlineOdds: 6}
	b.Cache = pick(b, script.LargeCache, script.TinyCache, script.NoCache)
	b.Parallelism = pick(b, 1, 1, 1, 3)
	b.now = pick[int64](b, 0, 0, -40, 1_800_000_000_000)
	b.keys = []string{"a", "b", "c", "d"}[:1+b.Intn(4)]
	b.fields = []string{"x", "", "y", "z", "f", "g"}[:2+b.Intn(5)]
	for _, op := range []script.Op{script.Get, script.Set, script.Add, script.Put, script.SetTimer} {
		b.weights[op] = pick(b, 3, 8, 16)
	}
	for _, op := range []script.Op{
		script.AddAll, script.Contains, script.Remove, script.IsEmpty, script.Entries, script.DeleteTimer,
	} {
		b.weights[op] = pick(b, 0, 2, 6)
	}
	for _, op := range append([]script.Op{script.Clear}, subtaskOps...) {
		b.weights[op] = pick(b, 0, 0, 1, 2)
	}
	return b
}

func pick[T any](b *builder, choices ...T) T { return choices[b.Intn(len(choices))] }

// chance is true one time in n.
func (b *builder) chance(n int) bool { return n > 0 && b.Intn(n) == 0 }

// upTo draws from 1 to most. Each power of two is as likely as the next, and most draws
// are within one of it, since that is where a limit, a buffer or a counter gives out.
func (b *builder) upTo(most int) int { return int(b.upTo64(int64(most))) }

func (b *builder) upTo64(most int64) int64 {
	most = max(most, 1)
	power := int64(1) << b.Intn(bits.Len64(uint64(most)))
	n := power + pick(b, -1, 0, 1, b.Int63n(power), b.Int63n(power))
	return min(max(n, 1), most)
}

// past draws a little more than n.
func (b *builder) past(n int) int { return n + n/32 + b.Intn(n/32+1) }

func numberedKeys(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("k", i)
	}
	return names
}

// ttlSettings counts the four settings of a TTL, and having none.
const ttlSettings = 5

func (b *builder) ttlOf(setting int) keyed.TTL {
	if setting == 4 {
		return keyed.Forever
	}
	return keyed.TTL{
		Millis: pick[int64](b, 2, 3, 10, 10, 30, 100), OnRead: setting&1 != 0, ReturnExpired: setting&2 != 0,
	}
}

func (b *builder) ttl() keyed.TTL         { return b.ttlOf(b.Intn(ttlSettings)) }
func (b *builder) expiringTTL() keyed.TTL { return b.ttlOf(b.Intn(ttlSettings - 1)) }

func (b *builder) declare(kind probe.Kind, ttl keyed.TTL) (state int) {
	pad := pick(b, 0, 0, 0, 0, 12, 12, 400)
	if b.chance(24) {
		pad = b.upTo(32<<10) + 400
	}
	// The names sort as they are declared, so a saved case keeps its order.
	name := string(rune('a' + len(b.States)))
	if name > "z" {
		name = fmt.Sprintf("z%04d", len(b.States))
	}
	b.States = append(b.States, script.State{Name: "s" + name, Kind: kind, TTL: ttl, Pad: pad})
	return len(b.States) - 1
}

func (b *builder) declareSome(kinds []probe.Kind, most int) {
	for range 1 + b.Intn(most) {
		b.declare(pick(b, kinds...), b.ttl())
	}
}

// value is nearly always a new one, so that a wrong answer shows where it came from.
func (b *builder) value() int64 {
	b.values++
	if b.chance(50) {
		return pick[int64](b, math.MinInt64, math.MaxInt64)
	}
	return pick(b, 0, -b.values, max(b.values-1, 1), b.values, b.values, b.values, b.values, b.values, b.values,
		b.values)
}

func (b *builder) key() string {
	if b.skewed {
		return b.keys[b.Intn(1+b.Intn(1+b.Intn(len(b.keys))))]
	}
	return pick(b, b.keys...)
}

// add appends a step at the present time, for some key.
func (b *builder) add(s script.Step) { b.addFor(b.key(), s) }

func (b *builder) addFor(key string, s script.Step) {
	s.At = b.now
	s.Key = key
	b.Steps = append(b.Steps, s)
}

// reserve makes room for some steps and a few more. Steps are large, and would
// otherwise be copied several times over as the case grows.
func (b *builder) reserve(steps int) { b.Steps = slices.Grow(b.Steps, steps+8) }

func (b *builder) fill(state, count int) {
	b.States[state].Pad = min(b.States[state].Pad, 400)
	b.addFor(b.keys[0], script.Step{Op: script.Fill, State: state, Field: "f", Count: count, Value: b.values + 1})
	b.values += int64(count)
	for range min(count, 4) {
		b.fields = append(slices.Clip(b.fields), script.Series{}.Name("f", b.Intn(count)))
	}
}

func (b *builder) moveBy(millis int64) {
	b.now = min(b.now, math.MaxInt64-millis) + millis
}

func (b *builder) advance() { b.moveBy(pick[int64](b, 0, 0, 0, 1, 1, 2, 5)) }

// aimAtDeadline moves the clock to within a millisecond of the deadline of a
// recent step's item, and returns that step, if there is one.
func (b *builder) aimAtDeadline() (target script.Step, ok bool) {
	if len(b.Steps) == 0 {
		return target, false
	}
	target = b.Steps[len(b.Steps)-1-b.Intn(min(len(b.Steps), 6))]
	ttl := b.States[target.State].TTL.Millis
	if !target.Op.OnState() || ttl == 0 {
		return target, false
	}
	// Only some cases leap over a huge TTL, since nothing is live after that.
	if ttl < 1000 || b.chance(8) {
		now := b.now
		b.now = target.At
		b.moveBy(ttl - 1)
		b.moveBy(int64(b.Intn(3)))
		b.now = max(b.now, now)
	}
	return target, true
}

// walk adds n random steps.
func (b *builder) walk(n int) {
	b.reserve(n)
	for range n {
		if b.chance(b.deadlineOdds) {
			if target, ok := b.aimAtDeadline(); ok {
				step := b.anyStep(target.State, 0)
				step.Field = target.Field
				b.addFor(target.Key, step)
				continue
			}
		}
		b.advance()
		step := b.anyStep(b.Intn(len(b.States)), 0)
		key := b.key()
		// By chance alone, a deletion would seldom find a timer.
		if step.Op == script.DeleteTimer && !b.chance(4) {
			if set, ok := b.recent(script.SetTimer); ok {
				key = set.Key
				step.Value = set.Value
			}
		}
		b.addFor(key, step)
	}
}

// recent returns one of the last few steps with an op.
func (b *builder) recent(op script.Op) (_ script.Step, ok bool) {
	const few = 12
	steps := slices.Clone(b.Steps[max(len(b.Steps)-few, 0):])
	steps = slices.DeleteFunc(steps, func(s script.Step) bool { return s.Op != op })
	if len(steps) == 0 {
		return script.Step{}, false
	}
	return pick(b, steps...), true
}

// drain moves the clock past every deadline, so that the audit must find nothing.
func (b *builder) drain() {
	for _, s := range b.States {
		b.moveBy(s.TTL.Millis)
	}
	b.add(script.Step{Op: script.Tick})
}

func (b *builder) anyStep(state, depth int) script.Step {
	ops := slices.Concat(script.Ops(b.States[state].Kind), subtaskOps)
	total := 0
	for _, op := range ops {
		total += b.weights[op]
	}
	i := 0
	for n := b.Intn(total); n >= b.weights[ops[i]]; i++ {
		n -= b.weights[ops[i]]
	}
	return b.stepAt(state, ops[i], depth)
}

// rescale returns a step to another parallelism, of at most some.
func (b *builder) rescale(most int) script.Step {
	return script.Step{Op: script.Rescale, Parallelism: min(pick(b, 1, 2, b.upTo(most)), most, b.Groups())}
}

func (b *builder) stepOn(state int, op script.Op) script.Step { return b.stepAt(state, op, 0) }

func (b *builder) stepAt(state int, op script.Op, depth int) script.Step {
	s := script.Step{Op: op, State: state, Field: pick(b, b.fields...), Value: b.value()}
	switch {
	case b.States[state].Kind == probe.ListKind && (op == script.Set || op == script.AddAll):
		for range b.Intn(4) {
			s.Values = append(s.Values, b.value())
		}
	case op == script.SetTimer || op == script.DeleteTimer:
		// On a coarse grid, so that keys share times and a deletion finds its timer.
		s.Value = b.now - b.now%4 + 4*pick[int64](b, -2, 0, 1, 1, 2, 2, 3, 10)
	case op == script.Entries:
		s.Each = pick(b, "", "", script.EachGet, script.EachGet, script.EachIncrement, script.EachRemoveOdd)
		s.Limit = pick(b, b.longestLoop, b.longestLoop, b.longestLoop, 1+b.Intn(4))
		if depth < 2 || depth < 4 && b.chance(4) {
			s.Body = b.body(state, depth+1)
		}
	}
	return s
}

// body returns steps for a loop. Only cheap ones run after every entry.
func (b *builder) body(state, depth int) (body []script.Step) {
	for range pick(b, 0, 1, 1, 2, 4) {
		step := b.anyStep(pick(b, state, state, state, b.Intn(len(b.States))), depth)
		if b.chance(4) {
			step = script.Step{Op: pick(b, script.Sweep, script.Sweep, script.Flush)}
		}
		step.After = pick(b, 1, 1, 2, 3, 1+b.Intn(200))
		onField := []script.Op{script.Get, script.Put, script.Remove, script.Contains}
		if b.States[step.State].Kind == probe.MapKind && slices.Contains(onField, step.Op) {
			step.After = pick(b, 0, step.After)
			step.Current = b.chance(2)
		}
		body = append(body, step)
	}
	return body
}
