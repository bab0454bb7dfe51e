package operator

import (
	"context"
	"errors"
	"math"
	"math/rand"
	randv2 "math/rand/v2"
	"slices"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/properties/promise"
)

// Generate implements [campaign.Subject]. The first case is the user's sample as
// it is. The others are parts of it or generated events, mostly aimed at deadlines.
func (s *Subject[E]) Generate(ctx context.Context, draw campaign.Draw) (Case[E], error) {
	c := Case[E]{Promise: draw.Aim, Whole: true, Seed: draw.Seed}
	sample := s.input.Events
	switch {
	case c.Promise == promise.StateBounded && draw.Round == 0 && s.unchecked[c.Promise] != keyFirst:
		return c, nil // even without Generate, it tells what an idle key keeps
	case c.Promise == promise.StateBounded || s.unchecked[c.Promise] != "",
		c.Promise == promise.StateDrains && s.tooCostly:
		return c, campaign.ErrNoMoreCases
	case c.Promise == promise.StableKey && draw.Round == 1:
		c.Records = s.stamp(s.input.sample()) // whose keys another process has
		return c, nil
	case draw.Round == 0 && len(sample) > 0:
		c.Records = s.stamp(sample)
	case s.input.Vary != nil:
		c.Records = s.stamp(s.input.Vary(randv2.New(randv2.NewPCG(draw.NextUint64(), 0))))
		c.Whole = false
	case s.input.Generate == nil || len(sample) > 0 && draw.Round%2 == 0:
		c.Records = s.stamp(somePart(draw.Rng, sample))
		c.Whole = false
	default:
		c.Records = s.stamp(s.generateEvents(draw))
	}
	return s.setTimes(ctx, draw, c), nil
}

func (s *Subject[E]) setTimes(ctx context.Context, draw campaign.Draw, c Case[E]) Case[E] {
	asGiven := draw.Round == 0 && len(s.input.Events) > 0
	switch {
	case c.Promise == promise.OrderIndependent && len(c.Records) > 0:
		c.Records = s.arriveLate(draw.Rng, c.Records)
	case asGiven || ruleOf[E](c.Promise).ownTimes || !s.hasTTL() && !s.hasTimers():
	case draw.Rng.Intn(4) > 0 && !s.hung:
		aimed, finished, v := watched(s, func() []Record[E] { return s.aim(ctx, draw.Rng, c) })
		if !finished {
			s.hung = true
			v.Where = "with the clock moved on to some timers and deadlines"
			v.Timeline = s.timeline(c.Records, "")
			c.hang = v
		} else if aimed != nil {
			c.Records = aimed
		}
	}
	return c
}

// usualEvents is the most that a generator must be able to give.
const usualEvents = 61

// generateEvents makes every tenth case long, for counts and windows that few events do not fill.
func (s *Subject[E]) generateEvents(draw campaign.Draw) []E {
	seed := draw.NextUint64()
	n := 2 + draw.Rng.Intn(usualEvents-1)
	if draw.Round%10 == 9 {
		n *= 8
	}
	return s.input.generate(seed, n)
}

// generate returns up to n events.
func (in Input[E]) generate(seed uint64, n int) (events []E) {
	random := randv2.New(randv2.NewPCG(seed, 0))
	for i := range n {
		event, ok := in.draw(random, i)
		if !ok {
			break
		}
		events = append(events, event)
	}
	return events
}

// draw returns event i, or false if the generator panics because it has no such event.
func (in Input[E]) draw(random *randv2.Rand, i int) (event E, ok bool) {
	if i >= usualEvents {
		defer func() { _ = recover() }()
	}
	return in.Generate(random, i), true
}

// sample returns the same few events in every process.
func (in Input[E]) sample() []E {
	const most = 256
	events := slices.Clone(in.Events[:min(len(in.Events), most)])
	if len(events) == 0 {
		return in.generate(1, most)
	}
	return events
}

// stamp gives events their clocks: the highest time so far, or without a Time,
// one millisecond each.
func (s *Subject[E]) stamp(events []E) []Record[E] {
	records := make([]Record[E], len(events))
	clock := int64(math.MinInt64)
	for i, event := range events {
		at, timed := s.target.Time(event)
		if !timed {
			at = int64(i)
		}
		clock = max(clock, at)
		records[i] = Record[E]{clock, event}
	}
	return records
}

// aim runs records, and moves the clock on at some of them, as records of other keys
// could have done: to within a millisecond of when a timer of the key fires, or some
// of its state expires.
func (s *Subject[E]) aim(ctx context.Context, random *rand.Rand, c Case[E]) []Record[E] {
	records := c.Records
	// A timer that renews itself every second must not be run through a month.
	firings := int64(1000)
	if random.Intn(8) == 0 {
		firings *= 20
	}
	session, err := s.target.Open(ctx, Setup{MaxWork: (firings + 100*int64(len(records))) * FiringWork})
	if err != nil {
		return records
	}
	defer session.Close()
	odds := 2 << random.Intn(4)
	// Either the later records keep their distances, or they wait until their own times catch up.
	keepsDistances := random.Intn(2) == 0
	aimed := slices.Clone(records)
	var shift int64
	for i := range aimed {
		r := &aimed[i]
		r.At = addTime(r.At, shift)
		if i > 0 {
			r.At = max(r.At, aimed[i-1].At)
		}
		*r = s.moveTo(records[i], r.At)
		moved := *r
		if err == nil && random.Intn(odds) == 0 {
			moved = s.moveTo(records[i], max(r.At, s.nearDeadline(session, random, *r, c.Promise)))
		}
		if err == nil {
			err = session.Feed(moved)
		}
		if err == nil && moved.At > r.At {
			err = session.Err()
		}
		if errors.Is(err, ErrTooMuchWork) {
			continue
		}
		if keepsDistances {
			shift += moved.At - r.At
		}
		*r = moved
	}
	return aimed
}

// moveTo returns a record at a later clock, with its event's own time moved along if that can be done.
func (s *Subject[E]) moveTo(r Record[E], at int64) Record[E] {
	if s.input.Retime != nil && at > r.At {
		r.Event = s.input.Retime(r.Event, at-r.At)
	}
	r.At = at
	return r
}

// nearDeadline returns a time next to a deadline of the record's key, or else of any.
func (s *Subject[E]) nearDeadline(session Session[E], random *rand.Rand, r Record[E], aim promise.Promise) int64 {
	key, _ := s.target.Encode(r.Event) // a run reports the error
	var own, others []int64
	_ = session.Contents(func(it Item) { // or the next Feed does
		switch {
		case it.Deadline < r.At || it.Deadline >= Never/2:
		case string(it.Key) == string(key):
			own = append(own, it.Deadline)
		default:
			others = append(others, it.Deadline)
		}
	})
	if len(own) == 0 {
		own = others
	}
	if len(own) == 0 {
		return r.At
	}
	slices.Sort(own) // the order of a table's keys may vary
	justBefore := own[random.Intn(len(own))] - 1
	if aim == promise.SurvivesDrift && s.traits.External {
		return justBefore // where the clock really moves, that is the one time at which it matters
	}
	return justBefore + random.Int63n(3)
}

// somePart returns a short stretch of events, with some left out.
func somePart[E any](random *rand.Rand, events []E) (some []E) {
	const most = 60
	keep := 1 + random.Intn(4)
	for _, event := range events[random.Intn(1+max(len(events)-most, 0)):] {
		if len(some) < most && random.Intn(4) < keep {
			some = append(some, event)
		}
	}
	return some
}
