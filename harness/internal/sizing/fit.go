package sizing

import "math"

// fineSteps is the most points of a curve that a model is held against.
const fineSteps = 48

// fit returns the model of a lifetime that follows a curve, or false if none does.
//
// The number of slots comes from how the curve bends before anything is cleared. It is
// usual unless the curve clearly says otherwise.
func (e evidence) fit(c curve, life lifetime) (model, bool) {
	early := c.until(life.after)
	if len(early) < leastPoints {
		return model{}, false
	}
	m := model{keys: e.keys, lifetime: life, slots: e.usualSlots(early)}
	steps, tolerance := fineSteps, 0.02
	if e.rough {
		// Short steps would show more of the estimates' errors than of the curve's bend.
		steps, tolerance = leastPoints, 0.08
	}
	points := append(curve{{}}, early.thinned(steps)...)
	best := m
	best.slots = math.Exp(minimize(math.Log(0.01), math.Log(1e7), func(logSlots float64) float64 {
		best.slots = math.Exp(logSlots)
		return best.misfit(points)
	}))
	// This is an F-test, at about three standard deviations.
	const clearly = 12
	end := early.last()
	// A state that leaks may well bend at first, as its keys come. That must not pass for a bound.
	late := points.from(end.events / 4)
	bendsOn := life.after != never || best.misfit(late) < m.misfit(late)
	if bendsOn && m.misfit(points) > best.misfit(points)*(1+clearly/float64(len(points))) {
		m = best
	}
	m.scale = end.size / m.written(end.events)
	return m, m.follows(early, tolerance) && !m.isRefutedBy(c.last())
}

// misfit returns the sum of squares by which the model, at its best scale, misses the steps
// of a curve. Chance moves each step by itself, whereas it moves all later sizes together.
func (m model) misfit(c curve) float64 {
	var both, modelled, seen float64
	before, writtenBefore := c[0], m.written(c[0].events)
	for _, p := range c[1:] {
		written := m.written(p.events)
		want, got, width := written-writtenBefore, p.size-before.size, p.events-before.events
		both += want * got / width
		modelled += want * want / width
		seen += got * got / width
		before, writtenBefore = p, written
	}
	return max(seen-both*both/modelled, 1e-12*seen)
}

// follows reports whether the last three quarters of a curve are close to the model.
func (m model) follows(c curve, tolerance float64) bool {
	end := c.last()
	for _, p := range c.from(end.events / 4).thinned(fineSteps) {
		if math.Abs(p.size-m.size(p.events)) > tolerance*end.size+chance(end.size) {
			return false
		}
	}
	return true
}

// isRefutedBy reports whether a state has outgrown what the lifetime would have left of it.
func (m model) isRefutedBy(p point) bool {
	const tolerance = 1.1
	most := max(m.size(min(p.events, m.after)), m.size(p.events))
	return p.size > tolerance*most+chance(most)
}

// chance returns how far a count of independent things may be from its mean.
func chance(count float64) float64 { return 3 * math.Sqrt(count) }

// minimize returns where a function is least in a range. It looks along a grid, and then more closely.
func minimize(low, high float64, f func(float64) float64) (best float64) {
	const steps, rounds = 10, 5
	for range rounds {
		step := (high - low) / steps
		least := math.Inf(1)
		for i := range steps + 1 {
			x := low + float64(i)*step
			if y := f(x); y < least {
				best, least = x, y
			}
		}
		low, high = best-step, best+step
	}
	return best
}
