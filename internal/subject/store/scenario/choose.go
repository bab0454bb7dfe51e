package scenario

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/keystress/keystress/loadgen"
)

// A generator draws the parts of one case. Each case uses only a few of the
// possible TTLs and patterns: with all of them at once, a store never runs empty,
// and one common failure ends every case before a rare one shows.
type generator struct {
	*rand.Rand
	Profile
	keys   int
	skewed []loadgen.Event[int64]
	ttls   []time.Duration
	bulky  bool // the shape asks for [Case.Bulky]
}

func newGenerator(ctx context.Context, random *rand.Rand, profile Profile, keys int) (*generator, error) {
	if profile.MaxKeys > 0 {
		keys = min(keys, profile.MaxKeys)
	}
	g := &generator{Rand: random, Profile: profile, keys: keys, skewed: make([]loadgen.Event[int64], 256)}
	load, err := loadgen.New[int64](loadgen.Spec{
		Dist: loadgen.Zipf, Skew: 0.99, Keys: int64(keys), Seed: random.Uint64(),
	})
	if err == nil {
		_, err = load.Read(ctx, g.skewed)
	}
	if err != nil {
		return nil, fmt.Errorf("draw keys: %w", err)
	}
	g.ttls = []time.Duration{g.shortTTL(), g.shortTTL()}
	if g.oneIn(2) {
		g.ttls = append(g.ttls, g.extremeTTL())
	}
	return g, nil
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) key() int { return int(pick(g, g.skewed...).Key) }

func (g *generator) shortTTL() time.Duration {
	pace := g.Pace()
	return g.allowed(pick(g, pace/10, pace/2, pace, pace, 2*pace, 3*pace+pace/7, 10*pace))
}

// lastingTTL outlasts a case, if the store allows that.
func (g *generator) lastingTTL() time.Duration { return g.allowed(1000 * g.Pace()) }

// extremeTTL includes those that overflow 32 bits of milliseconds or of seconds,
// and 64 bits of nanoseconds.
func (g *generator) extremeTTL() time.Duration {
	const day, year = 24 * time.Hour, 365 * 24 * time.Hour
	if g.ZeroTTLKeeps && g.oneIn(4) {
		return 0
	}
	return g.allowed(pick(g, time.Nanosecond, time.Millisecond, 100*g.Pace(), 100*g.Pace(),
		25*day, 50*day, 70*year, 140*year, 280*year, math.MaxInt64))
}

// allowed returns the nearest TTL that the store takes.
func (g *generator) allowed(ttl time.Duration) time.Duration {
	if g.FixedTTL > 0 {
		return g.FixedTTL
	}
	if g.MaxTTL > 0 {
		ttl = min(ttl, g.MaxTTL)
	}
	tick := max(g.Resolution, time.Nanosecond)
	if g.RealClock {
		tick = max(g.Resolution, time.Millisecond)
	}
	return max(ttl.Truncate(tick), tick)
}

func (g *generator) set(key int) Step {
	return Step{Op: Set, Key: key, TTL: pick(g, g.ttls...), Padding: pick(g, 0, 0, 0, 0, 30, 300)}
}

// write is a set, or another of the store's ways to write a key.
func (g *generator) write(key int) Step {
	s := g.set(key)
	ops := []Op{Set, Set}
	if g.Update {
		ops = append(ops, Update)
	}
	if g.GetOrLoad {
		ops = append(ops, GetOrLoad)
	}
	s.Op = pick(g, ops...)
	return s
}

// renew gives a key another deadline, by a write or a touch.
func (g *generator) renew(key int) Step {
	s := g.write(key)
	if g.Touch && s.TTL > 0 && g.oneIn(3) {
		return Step{Op: Touch, Key: key, TTL: s.TTL}
	}
	return s
}

// awaitDeadline waits for the last instant at which key must be live, for its deadline,
// or for the first instant at which it must be gone, when it is least likely
// to have been swept.
func (g *generator) awaitDeadline(key int) Step {
	early := -g.Earliness()
	if g.RealClock {
		// The read must have ended by then.
		early -= pick(g, 3*time.Millisecond, 20*time.Millisecond)
	}
	late := g.Lateness()
	return Step{Op: Await, Key: key, For: pick(g, early-1, early-1, 0, late+1, late+1, late+1, late+time.Microsecond)}
}

// overdue waits until key must have been reclaimed.
func (g *generator) overdue(key int) Step {
	return Step{Op: Await, Key: key, For: g.Lateness() + g.ReclaimWithin + 1}
}

func (g *generator) sleep() Step {
	pace := g.Pace()
	return Step{
		Op: Sleep, For: pick(g, time.Nanosecond, pace/100, pace/3, pace, 3*pace, time.Duration(g.Int64N(int64(pace)))),
	}
}

// align waits for an instant at which the janitor may well wake.
func (g *generator) align() Step {
	pace := g.Pace()
	return Step{Op: Align, For: max(1, pick(g, pace, pace, pace/2, pace/10, min(time.Second, 10*pace)))}
}

// call is a single call on a key of the skewed load.
func (g *generator) call() Step {
	key := g.key()
	return pick(g, g.write(key), g.renew(key), g.renew(key), Step{Op: Get, Key: key}, Step{Op: Get, Key: key},
		Step{Op: Delete, Key: key})
}

func (g *generator) listing() Step { return Step{Op: pick(g, Scan, Scan, Keys, Values)} }

// onAll repeats a step for every key.
func (g *generator) onAll(s Step) Step {
	s.Key = 0
	s.More = g.keys - 1
	return s
}

// onSome repeats a step for a run of keys.
func (g *generator) onSome(s Step) Step {
	s.Key = g.IntN(g.keys)
	s.More = g.IntN(g.keys - s.Key)
	return s
}

// audit reads everything in every way. The gets come last, as proof of what the
// listings should have held.
func (g *generator) audit() []Step {
	return []Step{{Op: Held}, {Op: Scan}, {Op: Keys}, {Op: Values}, g.onAll(Step{Op: Get})}
}
