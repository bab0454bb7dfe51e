package operator

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	checker "github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A size is how much one state holds.
type size struct {
	keys, items, bytes int64
	someKey            []byte
	latestTimer        int64 // of those that will fire within maxHorizon, or 0
}

// measure sweeps, and returns the size of each state.
func measure[E any](session Session[E], now int64) ([]size, error) {
	states := session.States()
	sizes := make([]size, len(states))
	timerKeys := map[string]bool{}
	if err := session.Sweep(); err != nil {
		return nil, err
	}
	err := session.Contents(func(it Item) {
		s := &sizes[it.State]
		isNew := s.items == 0 || string(it.Key) != string(s.someKey)
		if states[it.State].isTimers() {
			isNew = !timerKeys[string(it.Key)]
			timerKeys[string(it.Key)] = true
			if it.Deadline <= addTime(now, maxHorizon) {
				s.latestTimer = max(s.latestTimer, it.Deadline-now)
			}
		}
		if isNew {
			s.keys++
			s.someKey = append(s.someKey[:0], it.Key...)
		}
		s.items++
		s.bytes += int64(it.Bytes)
	})
	return sizes, err
}

// leaveIdle runs some records and lets time pass. It returns the state's sizes
// right after the records and at the end.
func (x *check[E]) leaveIdle(records []Record[E], wait func(*driver[E]) error) (busy, idle []size, err error) {
	session, err := x.target.Open(x.ctx, Setup{MaxWork: playWork})
	if err != nil {
		return nil, nil, err
	}
	defer session.Close()
	d := &driver[E]{Session: session, until: &records[len(records)-1].At}
	d.clock = records[0].At
	if err := d.play(records); err != nil {
		return nil, nil, err
	}
	busy, err = measure(session, d.clock)
	if err := cmp.Or(err, wait(d)); err != nil {
		return nil, nil, err
	}
	idle, err = measure(session, d.clock)
	return busy, idle, err
}

// stateDrains checks that nothing is left once all keys have been idle for the declared time.
func (x *check[E]) stateDrains() (violations []*verdict.Violation) {
	if len(x.Records) == 0 {
		return nil
	}
	busy, idle, err := x.leaveIdle(x.Records, func(d *driver[E]) error {
		return d.advance(addTime(d.clock, x.input.DrainsWithin))
	})
	if err != nil {
		x.tooCostly = errors.Is(err, ErrTooMuchWork)
		x.crash = checker.Violation(err)
		return nil
	}
	for i, left := range idle {
		x.witness(keyLeftIdle, int(busy[i].keys))
		if left.items == 0 {
			continue
		}
		state := x.states[i]
		violations = append(violations, &verdict.Violation{
			Promise: promise.StateDrains, Situation: state.situation(),
			Problem: fmt.Sprintf("%s is not empty %s after the last record",
				x.describeState(i), display.Millis(x.input.DrainsWithin)),
			State: state.quoted(), Key: x.showKey(left.someKey), Expected: "nothing", Actual: left.String(),
			Detail: drainAdvice(state),
		})
	}
	return violations
}

func drainAdvice(state State) string {
	switch {
	case state.isTimers():
		return "Delete a timer that is no longer needed, and let one that renews itself stop when its key is idle."
	case state.TTL > 0:
		return "Its TTL of " + display.Millis(state.TTL) + " is too long, or a timer keeps renewing it."
	}
	return "Give it a TTL, or clear it on every path, from a timer if no further record need come."
}

// idleState tells what each state keeps for a key once its timers have fired and
// its TTLs have run out.
func (x *check[E]) idleState() []reports.IdleState {
	records := x.stamp(x.input.sample())
	if len(records) == 0 {
		return nil
	}
	_, idle, err := x.leaveIdle(records, func(d *driver[E]) error {
		if err := d.fireLastTimers(); err != nil || len(d.pending) > 0 {
			return err // with timers that renew themselves, the operator is never done
		}
		longest := int64(0)
		for _, state := range x.states {
			longest = max(longest, min(state.TTL, maxHorizon))
		}
		return d.advance(addTime(d.clock, longest))
	})
	if err != nil {
		return nil
	}
	sampled, _ := x.runOn(x.target, records, variation{finalTimers: 1}) // the same records have just worked
	keys := float64(max(len(sampled.Keys), 1))
	var kept []reports.IdleState
	for i, state := range x.states {
		kept = append(kept, reports.IdleState{
			State: state.displayName(), Kind: string(state.Kind), TTLMillis: state.TTL,
			ItemsPerKey: float64(idle[i].items) / keys, BytesPerKey: float64(idle[i].bytes) / keys,
		})
	}
	return kept
}

func (s size) String() string {
	return fmt.Sprintf("%s of %s, for %s",
		display.Plural(s.items, "item"), display.Size(s.bytes), display.Plural(s.keys, "key"))
}

func (s State) displayName() string {
	if s.isTimers() {
		return "timers"
	}
	return s.Name
}

func (s State) quoted() string { return display.Quote(s.displayName()) }

// situation is the state's name as a subtest and a waiver have it.
func (s State) situation() string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if r == '/' || unicode.IsSpace(r) || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, s.displayName()), "_")
}

func (s *Subject[E]) describeState(i int) string {
	if s.states[i].isTimers() {
		return "the set of timers"
	}
	return fmt.Sprintf("the %s state %s", s.states[i].Kind, s.states[i].quoted())
}
