package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/properties/internal/model"
	"github.com/keystress/keystress/properties/promise"
)

// A subtask checks one subtask of the job. The runtime's turns guard it.
type subtask struct {
	*Checker
	ctx     context.Context
	runtime *keyed.Subtask
	states  []keyed.Declaration
	showKey func([]byte) string
	model   *model.Model
	sample  sample
	random  rand.PCG

	position, clock  int64
	key, previousKey []byte
	followed         bool // whether the record's key is in the sample
	plainly          bool // whether its reads and writes only need to be shown to the model
	timerKey         []byte
	stage            string // what is being audited, if anything
	ended            bool   // Options.Until has been reached

	recordTime bool // a copy of the ledger's, whose cache line the source keeps writing

	violation *promise.Violation
	risks     []risk
	atRisk    int64
	lastRisk  int64

	_ [64]byte // keeps another subtask's fields off this cache line
}

// ownOps are those that the subtask acts on itself, besides showing them to the model.
const ownOps uint32 = 1<<keyed.OpLoopOpen | 1<<keyed.OpSweep | 1<<keyed.OpSpare | 1<<keyed.OpFireTimer | 1<<keyed.OpCheckpoint

func (s *subtask) open(runtime *keyed.Subtask, showKey func([]byte) string) {
	s.runtime, s.states, s.showKey = runtime, runtime.Declarations(), showKey
	s.position, s.lastRisk, s.clock = noEvent, noEvent, math.MinInt64
	s.sample, s.recordTime = everyKey, s.sent.recordTime
	// Whole cache lines, which no other subtask writes to.
	s.key, s.previousKey, s.timerKey = make([]byte, 0, 64), make([]byte, 0, 64), make([]byte, 0, 64)
	s.random.Seed(s.options.Seed, uint64(runtime.Index()))
	s.model = model.New(s.states, showKey)
	s.model.Drift, s.model.AtRisk = s.options.Drift, s.noteRisk
	runtime.Observe(func(a *keyed.Access) error {
		if !s.plainly || 1<<a.Op&ownOps != 0 {
			return s.observe(a)
		}
		if v := s.model.Check(a); v != nil {
			return s.fail(v)
		}
		return nil
	})
	runtime.Foresee(s.model.Foresee)
}

func (s *subtask) begin(t *terms) error {
	if s.ended {
		return nil
	}
	first := s.position == noEvent
	s.model.Begin(s.key, s.runtime.Now())
	if v := s.deliver(t); v != nil {
		v.Key = s.showKey(s.model.Key())
		return s.fail(v)
	}
	if !first && string(s.key) != string(s.previousKey) {
		s.model.Witnesses[promise.KeySwitch]++
	}
	// Small changes are not worth a write to memory that all subtasks share.
	if change := s.model.Bytes() - s.sample.charged; max(change, -change)*int64(64*len(s.subtasks)) >= s.options.Memory {
		s.keepWithinMemory()
	}
	if s.follow(s.key); s.options.Tap != nil {
		s.tap(nil)
	}
	return nil
}

func (s *subtask) follow(key []byte) {
	s.followed = s.sample.has(key)
	s.plainly = s.followed && s.options.Tap == nil && !s.options.TapOnly && !s.ended
}

func (s *subtask) tap(a *keyed.Access) {
	if s.options.Tap != nil {
		s.options.Tap(Record{s.runtime, s.position, s.model.Key()}, a)
	}
}

func (s *subtask) observe(a *keyed.Access) error {
	followed := s.followed
	switch {
	case s.ended:
		return nil
	case a.Op == keyed.OpSweep || a.Op == keyed.OpSpare:
		followed, s.clock = s.sample.has(a.Key), max(s.clock, a.Now)
	case a.Op == keyed.OpFireTimer:
		if err := s.beginTimer(a); err != nil {
			return err
		}
		followed = s.followed
	case a.Op == keyed.OpCheckpoint:
		s.clock, s.ended = max(s.clock, s.runtime.Now()), a.Position == s.options.Until && a.Position > 0
		s.plainly = false
		return nil
	}
	if !followed {
		return nil
	}
	if s.tap(a); s.options.TapOnly {
		return nil
	}
	if v := s.model.Check(a); v != nil {
		return s.fail(v)
	}
	if a.Op == keyed.OpLoopOpen && s.states[a.State].TTL.Millis > 0 && !s.options.NoForcedSweeps {
		s.forceOverlap(a.State)
	}
	return nil
}

func (s *subtask) beginTimer(a *keyed.Access) error {
	s.timerKey, s.clock = append(s.timerKey[:0], a.Key...), max(s.clock, a.Timer)
	s.follow(s.timerKey)
	if s.model.Begin(s.timerKey, s.clock); a.Now != s.clock {
		return s.fail(&promise.Violation{
			Promise: promise.Timers, Problem: "a timer fired with the clock at the wrong time", Key: s.showKey(a.Key),
			Expected: fmt.Sprintf("%d ms", s.clock), Actual: fmt.Sprintf("%d ms", a.Now),
		})
	}
	return nil
}

// forceOverlap makes some loops wait, open, for a sweep that will delete from
// their map, so that this is tested even where the scheduler would never do it.
// It tries often until there are enough witnesses, and then seldom.
func (s *subtask) forceOverlap(state int) {
	const enough, often, seldom = 64, 4, 4096
	odds := uint64(seldom)
	if s.model.Witnesses[promise.SweepDuringLoop] < enough {
		odds = often
	}
	if s.random.Uint64()%odds == 0 && s.model.SweepWouldHitLoop(state) {
		s.runtime.SweepSoon()
	}
}

func (s *subtask) noteRisk(v *promise.Violation) {
	if s.lastRisk == s.position {
		return
	}
	if s.lastRisk, s.atRisk = s.position, s.atRisk+1; len(s.risks) < maxRisksNamed {
		v.Where = s.where()
		s.risks = append(s.risks, risk{s.position, v})
	}
}

func (s *subtask) audit() error {
	if s.ended {
		return nil
	}
	s.stage = "the end of the input"
	if v := s.deliveredAll(); v != nil {
		return s.fail(v)
	}
	s.clock = s.runtime.Now()
	if err := s.runtime.Sweep(); err != nil || s.options.Rehearsal || s.options.TapOnly {
		return err
	}
	return s.auditTables(func(keyed.Declaration) bool { return true })
}

func (s *subtask) auditTables(wanted func(keyed.Declaration) bool) error {
	if err := s.runtime.Flush(); err != nil {
		return err
	}
	s.sample.stored, s.sample.followed = 0, 0
	for i, state := range s.states {
		if !wanted(state) {
			continue
		}
		if err := s.model.Audit(s.ctx, i, state.Table, s.runtime.Now(), s.sample.audited); err != nil {
			if v, ok := errors.AsType[*promise.Violation](err); ok {
				return s.fail(v)
			}
			return fmt.Errorf("audit state %q: %w", state.Name, err)
		}
	}
	return nil
}

func (s *subtask) fail(v *promise.Violation) error {
	v.Where, s.violation = s.where(), v
	return v
}

func (s *subtask) where() string {
	event := cmp.Or(s.stage, fmt.Sprint("event ", s.position))
	return fmt.Sprintf("%s, at %d ms on subtask %d", event, s.runtime.Now(), s.runtime.Index()+1)
}
