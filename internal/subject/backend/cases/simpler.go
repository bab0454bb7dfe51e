package cases

import (
	"iter"
	"reflect"
	"slices"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/script"
)

// Simpler yields cases that are simpler than c: with half the counts first, since that makes
// every later try quicker; then shorter, with plainer settings and smaller numbers; and last
// with friendlier names and times.
func Simpler(c *script.Case) iter.Seq[*script.Case] {
	return func(yield func(*script.Case) bool) {
		s := &simplifier{c: c, yield: yield, more: true}
		for _, pass := range []func(){s.halves, s.settings, s.fewerSteps, s.plainerSteps, s.states, s.names, s.times} {
			if s.more {
				pass()
			}
		}
	}
}

type simplifier struct {
	c     *script.Case
	yield func(*script.Case) bool
	more  bool
}

// try offers a copy of the case with a change, unless that changes nothing.
func (s *simplifier) try(change func(*script.Case)) {
	if !s.more {
		return
	}
	c := *s.c
	c.States = slices.Clone(c.States)
	c.Steps = cloneSteps(c.Steps)
	change(&c)
	if !reflect.DeepEqual(&c, s.c) {
		s.more = s.yield(&c)
	}
}

func cloneSteps(steps []script.Step) []script.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Body = cloneSteps(steps[i].Body)
	}
	return steps
}

// eachStep visits the steps in order, those in bodies too.
func eachStep(steps []script.Step, visit func(*script.Step)) {
	for i := range steps {
		visit(&steps[i])
		eachStep(steps[i].Body, visit)
	}
}

// smaller yields numbers from least up to n-1, closer and closer to n.
func smaller[N int | int64](least, n N) iter.Seq[N] {
	return func(yield func(N) bool) {
		for gap := n - least; gap > 0 && yield(n-gap); {
			gap /= 2
		}
	}
}

// halves makes all that is large half as large at once. Steps that work on the same
// keys or fields must shrink together.
func (s *simplifier) halves() {
	const small = 16 // what is no larger is left to the finer passes
	halveEach := func(halve func(*script.Step)) { s.try(func(c *script.Case) { eachStep(c.Steps, halve) }) }
	halve := func(count *int, series *script.Series) {
		if *count > small || series.From > small {
			*count = (*count + 1) / 2
			series.From /= 2
		}
	}
	halveEach(func(step *script.Step) { halve(&step.Keys.Count, &step.Keys.Series) })
	halveEach(func(step *script.Step) {
		halve(&step.Count, &step.Fields)
		halve(&step.Times, new(script.Series))
		halve(&step.After, new(script.Series))
	})
	s.try(func(c *script.Case) {
		for i := range c.States {
			halve(&c.States[i].Size, new(script.Series))
			halve(&c.States[i].Pad, new(script.Series))
		}
	})
	halveEach(func(step *script.Step) {
		for _, name := range []*string{&step.Key, &step.Field} {
			if len(*name) > small {
				*name = (*name)[len(*name)/2:]
			}
		}
	})
}

// settings come early: without free-running goroutines a case fails every time.
func (s *simplifier) settings() {
	s.try(func(c *script.Case) { c.Background = false })
	s.try(func(c *script.Case) { c.Cache = script.LargeCache })
	s.try(func(c *script.Case) { c.Parallelism = 0 })
	for n := range smaller(2, s.c.Parallelism) {
		s.try(func(c *script.Case) { c.Parallelism = n })
	}
	s.try(func(c *script.Case) { c.Batch = 0 })
	needsMore := func(segment script.Segment) bool { return segment.Parallelism > keygroup.Default }
	if !slices.ContainsFunc(s.c.Segments(), needsMore) {
		s.try(func(c *script.Case) { c.KeyGroups = 0 })
	}
	s.try(func(c *script.Case) { c.Fail = nil })
	if fail := s.c.Fail; fail != nil {
		for n := range smaller(1, fail.Number) {
			s.try(func(c *script.Case) { c.Fail = &script.Failure{Method: fail.Method, Number: n} })
		}
	}
}

func (s *simplifier) fewerSteps() {
	for steps := range campaign.Shorter(s.c.Steps) {
		c := *s.c
		c.Steps = steps
		s.more = s.yield(&c)
		if !s.more {
			return
		}
	}
}

func (s *simplifier) plainerSteps() {
	index := 0
	eachStep(s.c.Steps, func(step *script.Step) {
		target := index
		index++
		if !s.more {
			return
		}
		plainer(step, func(change func(*script.Step)) {
			changed := *step
			change(&changed)
			if reflect.DeepEqual(&changed, step) {
				return
			}
			s.try(func(c *script.Case) {
				n := 0
				eachStep(c.Steps, func(step *script.Step) {
					if n == target {
						*step = changed
					}
					n++
				})
			})
		})
	})
}

func plainer(step *script.Step, try func(func(*script.Step))) {
	for body := range campaign.Shorter(step.Body) {
		try(func(s *script.Step) { s.Body = body })
	}
	for values := range campaign.Shorter(step.Values) {
		try(func(s *script.Step) { s.Values = values })
	}
	for n := range smaller(1, step.Count) {
		try(func(s *script.Step) { s.Count = n })
	}
	for n := range smaller(1, step.Keys.Count) {
		try(func(s *script.Step) { s.Keys.Count = n })
	}
	plainerSeries(step, func(s *script.Step) *script.Series { return &s.Keys.Series }, try)
	plainerSeries(step, func(s *script.Step) *script.Series { return &s.Fields }, try)
	try(func(s *script.Step) { s.Keys.Spread = false })
	for n := range smaller(1, step.Parallelism) {
		try(func(s *script.Step) { s.Parallelism = n })
	}
	for n := range smaller(0, step.Times) {
		try(func(s *script.Step) { s.Times = n })
	}
	for n := range smaller(1, step.After) {
		try(func(s *script.Step) { s.After = n })
	}
	try(func(s *script.Step) { s.Each = "" })
	try(func(s *script.Step) { s.Limit = 0 })
}

func plainerSeries(step *script.Step, of func(*script.Step) *script.Series, try func(func(*script.Step))) {
	series := *of(step)
	try(func(s *script.Step) { *of(s) = script.Series{Scatter: series.Scatter} })
	if series.Stride >= 0 {
		try(func(s *script.Step) { of(s).Stride = 0 })
		for n := range smaller(0, series.From) {
			try(func(s *script.Step) { of(s).From = n })
		}
	}
}

func (s *simplifier) states() {
	for kept := range campaign.Shorter(s.c.States) {
		s.try(func(c *script.Case) { keepStates(c, kept) })
	}
	for i, state := range s.c.States {
		s.try(func(c *script.Case) { c.States[i].TTL = keyed.Forever })
		s.try(func(c *script.Case) { c.States[i].TTL.OnRead = false })
		s.try(func(c *script.Case) { c.States[i].TTL.ReturnExpired = false })
		for n := range smaller(0, state.Pad) {
			s.try(func(c *script.Case) { c.States[i].Pad = n })
		}
		s.try(func(c *script.Case) { c.States[i].Size, c.States[i].Pad = 0, min(state.Pad, script.MaxPad) })
		for n := range smaller(script.MinSize, state.Size) {
			s.try(func(c *script.Case) { c.States[i].Size = n })
		}
		if !slices.ContainsFunc(s.c.States, func(other script.State) bool { return other.StoredName() == state.Name }) {
			s.try(func(c *script.Case) { c.States[i].Alias = nil })
		}
	}
}

// keepStates drops the other states, unless a step uses one of them.
func keepStates(c *script.Case, kept []script.State) {
	index := func(step *script.Step) int {
		return slices.IndexFunc(kept, func(s script.State) bool { return s.Name == c.States[step.State].Name })
	}
	possible := len(kept) > 0
	eachStep(c.Steps, func(step *script.Step) { possible = possible && (!step.Op.OnState() || index(step) >= 0) })
	if possible {
		eachStep(c.Steps, func(step *script.Step) { step.State = max(index(step), 0) })
		c.States = kept
	}
}

// spellOut gives a step with a series of one key, or of one field, that name itself.
func spellOut(step *script.Step) {
	if step.Keys.Count == 1 {
		step.Key, step.Keys = step.Keys.Name(step.Key, 0), script.Keys{}
	}
	if step.Count == 1 && step.Op != script.Fill {
		step.Field, step.Count, step.Fields = step.Fields.Name(step.Field, 0), 0, script.Series{}
	}
}

func (s *simplifier) names() {
	s.try(func(c *script.Case) { eachStep(c.Steps, func(step *script.Step) { step.Keys.Scatter = false }) })
	s.try(func(c *script.Case) { eachStep(c.Steps, func(step *script.Step) { step.Fields.Scatter = false }) })
	s.try(func(c *script.Case) { eachStep(c.Steps, spellOut) })
	s.rename([]string{"a", "b", "c", "d"}, func(c *script.Case, visit func(*string)) {
		for i := range c.Steps {
			visit(&c.Steps[i].Key)
		}
	})
	s.rename([]string{"x", "y", "z"}, func(c *script.Case, visit func(*string)) {
		eachStep(c.Steps, func(step *script.Step) { visit(&step.Field) })
	})
	s.try(func(c *script.Case) {
		var n int64
		eachStep(c.Steps, func(step *script.Step) {
			n++
			step.Value = n
			step.Values = slices.Clone(step.Values)
			for i := range step.Values {
				step.Values[i] = n
				n++
			}
		})
	})
}

// rename tries to give each name an earlier one of plain, even one in use.
func (s *simplifier) rename(plain []string, each func(*script.Case, func(*string))) {
	const manyNames = 16 // such a case has not shrunk far enough to be worth the runs
	var names []string
	each(s.c, func(name *string) {
		if len(names) < manyNames && !slices.Contains(names, *name) {
			names = append(names, *name)
		}
	})
	for _, from := range names {
		for _, to := range plain {
			if to == from {
				break
			}
			s.try(func(c *script.Case) {
				each(c, func(name *string) {
					if *name == from {
						*name = to
					}
				})
			})
		}
	}
}

// times starts the case at 0, and closes the gaps between its steps.
func (s *simplifier) times() {
	steps := s.c.Steps
	if len(steps) == 0 || steps[len(steps)-1].At-steps[0].At < 0 {
		return // or they span more than a number holds
	}
	earlier := func(from int, by int64) {
		s.try(func(c *script.Case) {
			for i := from; i < len(c.Steps); i++ {
				c.Steps[i].At -= by
			}
		})
	}
	earlier(0, steps[0].At)
	for i := 1; i < len(steps) && s.more; i++ {
		gap := steps[i].At - steps[i-1].At
		for narrower := range smaller(0, gap) {
			earlier(i, gap-narrower)
		}
	}
}
