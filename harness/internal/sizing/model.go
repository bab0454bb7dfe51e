package sizing

import (
	"math"

	"github.com/keystress/keystress/internal/figures"
)

// A clearing is the way in which items go.
type clearing int

const (
	// perItem removes each item a fixed time after it was last written. It also stands for
	// windows that all keys share, which hold as much when they are full.
	perItem clearing = iota
	// itemFromFirst removes each item a fixed time after it was created, as when a write
	// is made only if nothing is there.
	itemFromFirst
	// keyFromFirst removes all that a key holds a fixed time after its first item came.
	keyFromFirst
	// keyWhenIdle removes all that a key holds once the key has been idle for a time.
	keyWhenIdle
)

// A lifetime is a guess at what removes a state's items. Like all times in this package,
// its own are counted in events.
type lifetime struct {
	bound figures.Bound
	clearing
	// after is when the clearing comes, and limit the age that no item outlives even so.
	after, limit float64
}

var never = math.Inf(1)

// A model gives a state's size from the keys of the load.
//
// Each key has a number of slots, and each of its events writes to one of them at random.
// A value has one slot, a map as many as it has fields, and a list has no end of them. So
// the size is in proportion to the slots that have been written, and not cleared since.
type model struct {
	keys *population
	lifetime
	slots float64
	// scale is the size for each slot that is in use.
	scale float64
}

// endless is a number of slots that no key fills.
const endless = 1e15

// size returns the size after some events.
func (m model) size(events float64) float64 {
	size := m.written(min(events, m.after))
	switch {
	case events <= m.after:
	case m.clearing == keyWhenIdle:
		size += m.inLongSessions(min(events, m.limit) - m.after)
	case m.clearing != perItem:
		// A key that is busy for only a part of the time does not start again when it is cleared.
		busy := min(m.keys.stay/m.after, 1)
		size += busy * (m.keys.sum(m.after, m.inCycles) - size)
	}
	return m.scale * size
}

// written returns how many slots some consecutive events write to.
func (m model) written(events float64) float64 {
	return m.keys.sum(events, func(x float64) float64 { return x * meanDecay(x/m.slots) })
}

// inCycles returns the slots in use of a key that gets x events in the time from a first
// write to its clearing, once the cycles of different keys are out of step.
func (m model) inCycles(x float64) float64 {
	y := x / m.slots
	if m.clearing == itemFromFirst {
		return x / (1 + y)
	}
	// An event opens a cycle with probability 1/(1+x), and what it wrote then stays the whole time.
	// What any other wrote stays for a random part of it.
	part := 0.5
	if y > 1e-4 {
		part = (1 - meanDecay(y)) / y
	}
	return x / (1 + x) * (meanDecay(y) + x*part)
}

// inLongSessions returns the slots that were last written more than a gap ago, by up to
// some events, and are still there because their key has not been idle for a gap since.
func (m model) inLongSessions(events float64) float64 {
	// An event of a key that stays only for a while comes, on average, a third of that before its last.
	events = min(events, m.keys.stay/3)
	return m.keys.sum(1, func(rate float64) float64 {
		same := rate / m.slots
		others := rate - same
		x := others * m.after
		if x < 1e-6 {
			return 0
		}
		outlast := -math.Expm1(-x)
		// Sessions end at this rate, which gives them their true mean length.
		ending := others * outlast / (math.Expm1(x) - x)
		return rate * math.Exp(-same*m.after) * outlast * events * meanDecay((same+ending)*events)
	})
}

// meanDecay returns the mean of e^-t for t from 0 to x.
func meanDecay(x float64) float64 {
	if x == 0 {
		return 1
	}
	return -math.Expm1(-x) / x
}

// forever is a number of events that no job reaches.
const forever = 1e22

// settling returns the events after which the size is within 5% of its last, or [never].
func (m model) settling() float64 {
	if m.clearing != keyWhenIdle && m.after != never {
		return m.after
	}
	if m.slots == endless && m.after == never {
		return never
	}
	near := 0.95 * m.size(forever)
	low, high := 1.0, forever
	for high > 1.01*low {
		if middle := math.Sqrt(low * high); m.size(middle) < near {
			low = middle
		} else {
			high = middle
		}
	}
	// A session ends some day, however busy its key is, but that is no bound to rely on.
	const longestSession = 100
	if high > forever/1e3 || high > longestSession*m.after && m.limit == never {
		return never
	}
	return high
}
