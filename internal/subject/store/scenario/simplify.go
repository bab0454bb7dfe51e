package scenario

import (
	"iter"
	"slices"

	"github.com/keystress/keystress/internal/campaign"
)

// Simpler yields cases that are strictly simpler than c, the largest changes first.
func Simpler(c Case) iter.Seq[Case] {
	return func(yield func(Case) bool) {
		for steps := range simplerSteps(c.Steps) {
			simpler := c
			simpler.Steps = steps
			if !yield(simpler) {
				return
			}
		}
		if c.OddKeys || c.Bulky {
			yield(Case{RealTime: c.RealTime, Steps: c.Steps})
		}
	}
}

func simplerSteps(steps []Step) iter.Seq[[]Step] {
	return func(yield func([]Step) bool) {
		for shorter := range campaign.Shorter(steps) {
			if !yield(shorter) {
				return
			}
		}
		for i, step := range steps {
			for _, replacement := range replacements(step) {
				if !yield(slices.Concat(steps[:i], replacement, steps[i+1:])) {
					return
				}
			}
		}
	}
}

// replacements returns the simpler things that can stand in a step's place.
func replacements(s Step) [][]Step {
	var all [][]Step
	vary := func(applies bool, change func(*Step)) {
		if applies {
			varied := s
			change(&varied)
			all = append(all, []Step{varied})
		}
	}
	if s.Op == Together {
		// A failure that needs no concurrency repeats every time.
		all = append(all, slices.Concat(s.Workers...))
	}
	vary(s.Repeats > 0, func(v *Step) { v.Repeats = 0 })
	vary(s.More > 1, func(v *Step) { v.More = 0 })
	vary(s.More > 0, func(v *Step) { v.More /= 2 })
	vary(s.More > 0, func(v *Step) { v.Key, v.More = s.Key+s.More/2+1, s.More-s.More/2-1 })
	vary(s.Padding > 0, func(v *Step) { v.Padding = 0 })
	vary(s.Op == Await && s.For != 1, func(v *Step) { v.For = 1 })
	vary(s.At > 0, func(v *Step) { v.At = 0 })
	vary(s.Stop, func(v *Step) { v.Stop = false })
	for inside := range simplerSteps(s.Inside) {
		vary(true, func(v *Step) { v.Inside = inside })
	}
	for workers := range campaign.Shorter(s.Workers) {
		vary(len(workers) > 0, func(v *Step) { v.Workers = workers })
	}
	for i, worker := range s.Workers {
		for steps := range simplerSteps(worker) {
			vary(len(steps) > 0, func(v *Step) {
				v.Workers = slices.Concat(s.Workers[:i], [][]Step{steps}, s.Workers[i+1:])
			})
		}
	}
	return all
}

// Size returns the number of steps that the case runs, with all repeats.
func (c Case) Size() int { return size(c.Steps) }

func size(steps []Step) (total int) {
	for _, s := range steps {
		total += 1 + s.More + size(s.Inside)
		for _, worker := range s.Workers {
			total += (1 + s.Repeats) * size(worker)
		}
	}
	return total
}
