package sizing

import (
	"math"

	"github.com/keystress/keystress/internal/figures"
)

// A forecast is the future of one measure of a state: its items, or its bytes.
type forecast struct {
	trend figures.Trend
	bound figures.Bound
	// size returns the size after some events, no fewer than the run had.
	size func(events float64) float64
	// settling is the events after which the size has levelled off, or [never].
	settling float64
}

// Evidence is what is known of a state, besides its sizes.
type evidence struct {
	// keys is nil if their distribution is not known.
	keys *population
	// lifetimes are those that the state may have, the likeliest first.
	lifetimes []lifetime
	// single is set if a key holds one item at most.
	single bool
	// rough is set if the sizes are estimates, each out by a few percent.
	rough bool
}

// foresee takes a curve for level if it is flat, and otherwise follows the first model that
// fits it. If none does, the curve goes on as it has lately.
func (e evidence) foresee(c curve) forecast {
	if f, ok := e.levelled(c); ok {
		return f
	}
	for _, life := range e.lifetimes {
		if e.keys == nil {
			break
		}
		if m, ok := e.fit(c, life); ok {
			return modelled(m, c)
		}
	}
	return e.straight(c)
}

// levelled looks at the last three quarters of a curve, and at what follows the first clearing if that is less.
func (e evidence) levelled(c curve) (forecast, bool) {
	end := c.last().events
	starts := []float64{end / 4}
	for _, life := range e.lifetimes {
		if end/4 < life.after && life.after < end*2/3 {
			starts = append(starts, life.after)
		}
	}
	for _, start := range starts {
		late := c.from(start)
		if !late.isFlat() {
			continue
		}
		// What a state holds in its first lifetime may be more than it ever does again.
		level := c.from(max(start, end/2)).level()
		return forecast{
			trend: figures.Level, size: func(float64) float64 { return level },
			settling: c.reaches(min(0.95*level, level-chance(level))),
		}, true
	}
	return forecast{}, false
}

// usualSlots returns the number of slots to assume: as many as let a key come to hold one
// item if it cannot hold more, and otherwise no end of them.
func (e evidence) usualSlots(c curve) float64 {
	if !e.single || len(c) == 0 || c.last().size == 0 {
		return endless
	}
	return model{keys: e.keys, slots: 1}.written(c.last().events) / c.last().size
}

func modelled(m model, c curve) forecast {
	f := forecast{trend: figures.Rising, bound: m.bound, size: m.size, settling: m.settling()}
	end := c.last()
	switch {
	case f.settling == never:
		f.trend, f.bound = figures.Growing, ""
	case f.settling < end.events/2:
		f.trend, f.bound = figures.Level, ""
	}
	if m.clearing == keyWhenIdle && end.events > m.after {
		// The run has shown how far the model of sessions is out.
		m.scale *= end.size / m.size(end.events)
		f.size = m.size
	}
	return f
}

// straight continues a curve in a line, until the first clearing that is still to come.
func (e evidence) straight(c curve) forecast {
	end := c.last()
	slope := c.from(end.events / 2).slope()
	f := forecast{trend: figures.Growing, settling: never}
	for _, life := range e.lifetimes {
		if end.events < life.after && life.after < f.settling {
			f = forecast{trend: figures.Rising, bound: life.bound, settling: life.after}
		}
	}
	until := f.settling
	f.size = func(events float64) float64 { return end.size + slope*(math.Min(events, until)-end.events) }
	return f
}
