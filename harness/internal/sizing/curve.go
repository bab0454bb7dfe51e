package sizing

import (
	"slices"
	"sort"
)

// A point is a state's size after some events.
type point struct{ events, size float64 }

// A curve is points in the order of their events.
type curve []point

// leastPoints is the fewest that say anything.
const leastPoints = 8

func (c curve) last() point { return c[len(c)-1] }

// from returns the points after some events, and until the others.
func (c curve) from(events float64) curve { return c[len(c.until(events)):] }
func (c curve) until(events float64) curve {
	return c[:sort.Search(len(c), func(i int) bool { return c[i].events > events })]
}

// thinned returns some of the points, with the last among them.
func (c curve) thinned(most int) (few curve) {
	for i := len(c) - 1; i >= 0; i -= 1 + len(c)/most {
		few = append(few, c[i])
	}
	slices.Reverse(few)
	return few
}

func (c curve) mean() (mean point) {
	for _, p := range c {
		mean.events += p.events / float64(len(c))
		mean.size += p.size / float64(len(c))
	}
	return mean
}

// level returns the mean size, or the highest if that is more than chance, as when windows are full.
func (c curve) level() float64 {
	mean, peak := c.mean().size, 0.0
	for _, p := range c {
		peak = max(peak, p.size)
	}
	if peak > mean+chance(mean) {
		return peak
	}
	return mean
}

// deepestFall returns the most by which a size is below an earlier one.
func (c curve) deepestFall() (fall float64) {
	var peak float64
	for _, p := range c {
		peak = max(peak, p.size)
		fall = max(fall, peak-p.size)
	}
	return fall
}

// thirds returns the means of the first and the last third of the points.
func (c curve) thirds() (first, last point) {
	third := (len(c) + 2) / 3
	return c[:third].mean(), c[len(c)-third:].mean()
}

// isFlat reports whether the curve rises by no more than its falls explain. It may be a
// sawtooth, as when windows close, or wander by a little, as a few hot keys make it.
func (c curve) isFlat() bool {
	const tolerance, mostWander = 0.005, 0.1
	if len(c) < leastPoints/2 {
		return false
	}
	first, last := c.thirds()
	fall := c.deepestFall()
	return last.size-first.size <= tolerance*last.size+max(fall/2, min(4*fall, mostWander*last.size))
}

// slope returns the growth for each event.
func (c curve) slope() float64 {
	first, last := c.thirds()
	if first.events == last.events {
		return 0
	}
	return max((last.size-first.size)/(last.events-first.events), 0)
}

// reaches returns the events after which the curve first has a size, which it must have somewhere.
func (c curve) reaches(size float64) float64 {
	return c[slices.IndexFunc(c, func(p point) bool { return p.size >= size })].events
}
