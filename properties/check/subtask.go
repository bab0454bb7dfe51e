package check

import (
	"bytes"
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
	random  *rand.Rand

	position, clock  int64
	key, previousKey []byte
	followed         bool // whether the record's key is in the sample
	auditing         bool

	violation *promise.Violation
	risks     []risk
	atRisk    int64
	lastRisk  int64

	_ [64]byte // keeps another subtask's fields off this cache line
}

func (s *subtask) open(runtime *keyed.Subtask, showKey func([]byte) string) {
	s.runtime, s.states, s.showKey = runtime, runtime.Declarations(), showKey
	s.position, s.lastRisk, s.clock = noEvent, noEvent, math.MinInt64
	s.sample = everyKey
	s.random = rand.New(rand.NewPCG(s.options.Seed, uint64(runtime.Index())))
	s.model = model.New(s.states, showKey)
	s.model.Drift, s.model.AtRisk = s.options.Drift, s.noteRisk
	runtime.Observe(s.observe)
}

func (s *subtask) begin(t *terms) error {
	first := s.position == noEvent
	s.model.Begin(s.key, s.runtime.Now())
	if v := s.deliver(t); v != nil {
		v.Key = s.showKey(s.key)
		return s.fail(v)
	}
	if !first && !bytes.Equal(s.key, s.previousKey) {
		s.model.Witnesses[promise.KeySwitch]++
	}
	s.keepWithinMemory()
	s.followed = s.sample.has(s.key)
	s.tap(nil)
	return nil
}

func (s *subtask) tap(a *keyed.Access) {
	if s.options.Tap != nil {
		s.options.Tap(Record{s.runtime, s.position, s.key}, a)
	}
}

func (s *subtask) observe(a *keyed.Access) error {
	followed := s.followed
	if a.Op == keyed.OpSweep || a.Op == keyed.OpSpare {
		followed, s.clock = s.sample.has(a.Key), max(s.clock, a.Now)
	}
	if !followed {
		return nil
	}
	s.tap(a)
	if v := s.model.Check(a); v != nil {
		return s.fail(v)
	}
	if a.Op == keyed.OpLoopOpen && s.states[a.State].TTL.Millis > 0 && !s.options.NoForcedSweeps {
		s.forceOverlap(a.State)
	}
	return nil
}

// forceOverlap makes some loops wait, open, for a sweep that will delete from
// their map, so that this is tested even where the scheduler would never do it.
// It tries often until there are enough witnesses, and then seldom.
func (s *subtask) forceOverlap(state int) {
	const enough, often, seldom = 64, 4, 4096
	odds := seldom
	if s.model.Witnesses[promise.SweepDuringLoop] < enough {
		odds = often
	}
	if s.random.IntN(odds) == 0 && s.model.SweepWouldHitLoop(state) {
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
	s.auditing = true
	if v := s.deliveredAll(); v != nil {
		return s.fail(v)
	}
	if err := s.runtime.Sweep(); err != nil {
		return err
	}
	if err := s.runtime.Flush(); err != nil {
		return err
	}
	for i, state := range s.states {
		if err := s.model.Audit(s.ctx, i, state.Table, s.runtime.Now(), s.sample.has); err != nil {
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
	event := fmt.Sprint("event ", s.position)
	if s.auditing {
		event = "the end of the input"
	}
	return fmt.Sprintf("%s, at %d ms on subtask %d", event, s.runtime.Now(), s.runtime.Index()+1)
}
