package scenario

import "time"

// longestPause bounds the real time that a case takes from a test on the fake clock.
const longestPause = 3 * time.Second

// shortSleep gives a late janitor time to do its harm.
var shortSleep = Step{Op: Sleep, For: 50 * time.Millisecond}

// pause outlasts some of the janitor's periods, and then runs steps ahead of it.
func (g *generator) pause(periods time.Duration, first ...Step) Step {
	period := g.sweepPeriod()
	// A coarse clock must have moved on since the tick that the janitor is late for.
	length := min(max(periods*period, period+g.Resolution), max(longestPause, period))
	return Step{Op: Pause, For: length + 100*time.Millisecond, Inside: first}
}

// writeAheadOfJanitor gives a late janitor nothing but entries that are younger than its tick.
func (g *generator) writeAheadOfJanitor() []Step {
	fresh := g.onAll(Step{Op: Set, TTL: g.allowed(pick[time.Duration](g, 5, 10, 1000) * g.Pace())})
	return []Step{g.pause(1, fresh), shortSleep}
}

// missSweeps lets entries expire all through a pause. The janitor must make up for
// the sweeps that it has missed, and spare what lives on or is written again.
func (g *generator) missSweeps() []Step {
	again := g.onSome(g.renew(0))
	again.TTL = g.lastingTTL()
	pause := g.pause(pick[time.Duration](g, 2, 3), pick(g, again, again, g.onSome(Step{Op: Get})))
	steps := []Step{g.onAll(Step{Op: Set, TTL: g.lastingTTL()})}
	for _, ttl := range []time.Duration{pause.For * 9 / 10, pause.For / 2, pause.For / 10} {
		steps = append(steps, g.onSome(Step{Op: Set, TTL: g.allowed(ttl)}))
	}
	// The audit that follows counts before it reads, since a read may free what has expired.
	return append(steps, pause, shortSleep, Step{Op: Sleep, For: g.Lateness() + g.ReclaimWithin})
}
