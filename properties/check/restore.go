package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/properties/internal/model"
	"github.com/keystress/keystress/properties/promise"
)

// A Handover is what a checker knew at one point of the input. It lets a job
// that is restored at that point be checked without trusting its checkpoint.
type Handover struct {
	position, clock int64
	threshold       uint64
	models          []*model.Model
	// rehearsed is set if the knowledge is not from the run that was saved.
	rehearsed bool
}

// Handover returns what the checker knows when its job has ended without an
// error: at the end of the input, or where [Options.Until] said.
func (c *Checker) Handover() *Handover {
	h := NothingYet()
	h.position, h.rehearsed = cmp.Or(c.options.Until, c.sent.position), c.options.Rehearsal
	for _, s := range c.subtasks {
		h.clock, h.threshold = max(h.clock, s.clock), min(h.threshold, s.sample.threshold)
		h.models = append(h.models, s.model)
	}
	return h
}

// NothingYet returns what is known before the first event.
func NothingYet() *Handover { return &Handover{clock: math.MinInt64, threshold: math.MaxUint64} }

// inherit deals out the keys of a handover to this job's subtasks.
func (c *Checker) inherit(owner func(key []byte) (int, error)) (err error) {
	from := c.options.From
	for _, s := range c.subtasks {
		s.sample.threshold, s.clock = from.threshold, from.clock
	}
	for _, m := range from.models {
		m.MoveKeys(func(key []byte) *model.Model {
			subtask, ownerErr := owner(key)
			if err = cmp.Or(err, ownerErr); err != nil || !c.subtasks[subtask].sample.has(key) {
				return nil
			}
			return c.subtasks[subtask].model
		})
	}
	return err
}

// auditRestored checks, before the first record, that all and only the right
// state is back.
func (s *subtask) auditRestored() error {
	if s.options.From == nil {
		return errors.New("a restored job can be checked only with Options.From")
	}
	s.stage = "the restore"
	if now := s.runtime.Now(); now != s.clock {
		return s.fail(&promise.Violation{
			Promise: promise.Checkpoints, Problem: "the clock was not restored", Expected: fmt.Sprintf("%d ms", s.clock), Actual: fmt.Sprintf("%d ms", now),
		})
	}
	// What return-expired state holds depends on when cleanup ran, so another run
	// cannot say. It is checked from here on.
	for i, state := range s.states {
		if state.TTL.ReturnExpired && s.options.From.rehearsed {
			if err := s.model.Adopt(i, state.Table, s.sample.has); err != nil {
				return err
			}
		}
	}
	w := &s.model.Witnesses
	err := s.auditTables(func(state keyed.Declaration) bool { return !state.TTL.ReturnExpired || !s.options.From.rehearsed })
	w[promise.ItemRestored], w[promise.ItemAudited], w[promise.TimerRestored] = w[promise.ItemAudited], 0, s.model.TimersAudited
	if v := s.violation; v != nil {
		v.Promise, v.Problem = promise.Checkpoints, "after a restore, "+v.Problem
	}
	s.stage = ""
	return err
}
