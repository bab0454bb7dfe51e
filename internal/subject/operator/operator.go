// Package operator is the subject that checks a stateful operator. It needs no model
// of what the operator should emit: it runs the same records in ways that must not
// matter and compares each key's outputs, and it watches what the state does.
//
// The checks know the operator only as a [Target]. Package gojob makes one of a Go job,
// and package job, under harness/flink, of each operator in a Flink job.
package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Input is what an operator is checked on, and for. Times are in milliseconds.
// properties.OperatorInput documents the fields that it shares.
type Input[E any] struct {
	Events   []E
	Generate func(random *rand.Rand, i int) E

	// Vary, if set, makes the short cases in place of Generate. The operator may refuse those.
	Vary func(random *rand.Rand) []E
	// Retime, if set, moves an event's own time, so that it keeps up with a clock that is moved.
	Retime func(event E, by int64) E

	Drift, DrainsWithin, Lateness int64
	Previous                      Target[E]
	Spec                          Spec[E]

	// Waivers say which failures must not keep other promises from being checked.
	Waivers campaign.Waivers

	// InOtherProcess, if set, returns [SampleKeys] from another process, or nil if
	// there can be none.
	InOtherProcess func(context.Context) []SampledKey
	// Elsewhere, if set, is the same operator in another process, where checkpoints are restored too.
	Elsewhere Target[E]
}

// A Case is records to check for one promise.
type Case[E any] struct {
	Promise promise.Promise
	Records []Record[E]
	// Whole is set if the events are just as the user gave them, so that the
	// operator has no right to refuse them.
	Whole bool
	// Seed stands in for the records of state-bounded, which are too many to keep.
	Seed int64
	// hang is set if the operator hung while the case was being aimed.
	hang *verdict.Violation
}

// A Subject is the [campaign.Subject] of one operator.
type Subject[E any] struct {
	target Target[E]
	traits Traits
	input  Input[E]
	states []State

	// unchecked says why a promise cannot be checked, for those that have turned out so.
	unchecked map[promise.Promise]string
	hung      bool
	// tooCostly is set once the declared time to drain has proved too long to play.
	tooCostly bool
	idle      []reports.IdleState
	// keysElsewhere holds what a key is in another process, if that is different.
	keysElsewhere map[string]Key
}

// New opens the operator, to see what state it declares.
func New[E any](ctx context.Context, target Target[E], input Input[E]) (*Subject[E], error) {
	s := &Subject[E]{target: target, traits: target.Traits(), input: input, unchecked: map[promise.Promise]string{}}
	if err := s.validate(); err != nil {
		return nil, err
	}
	type answer struct {
		states []State
		err    error
	}
	// If opening hangs or leaks, the first case will do so too and report it.
	opened, _, _ := watched(s, func() answer {
		session, err := target.Open(ctx, Setup{})
		if err != nil {
			return answer{err: err}
		}
		states := session.States()
		_, err = session.Close()
		return answer{states, err}
	})
	s.states = opened.states
	if input.Generate == nil {
		s.unchecked[promise.StateBounded] = "it needs Generate, to play the input for longer"
	}
	return s, opened.err
}

func (s *Subject[E]) validate() error {
	in := s.input
	switch {
	case len(in.Events) == 0 && in.Generate == nil:
		return errors.New("the operator has no input: give Events or Generate")
	case min(in.Drift, in.DrainsWithin, in.Lateness) < 0:
		return errors.New("Drift, DrainsWithin and Lateness cannot be negative") //nolint:staticcheck // they are names
	}
	return nil
}

// watched runs work, and reports a hang, a leak or a race. After a hang, work has
// not finished and may still be using the target.
func watched[E, T any](s *Subject[E], work func() T) (result T, finished bool, _ *verdict.Violation) {
	if s.traits.External {
		return work(), true, nil
	}
	done := make(chan T, 1)
	var panicked *verdict.Violation
	v := watch.Run(watch.Options{Progress: s.target.Progress}, func() {
		var value T
		// A session catches the operator's panics, but not those of the generator or of Time.
		defer func() {
			if cause := recover(); cause != nil {
				problem := fmt.Sprintf("a call panicked with %.300q", fmt.Sprint(cause))
				panicked = &verdict.Violation{Promise: promise.NoPanic, Problem: problem, Detail: string(debug.Stack())}
			}
			done <- value
		}()
		value = work()
	})
	select {
	case result = <-done:
		return result, true, cmp.Or(panicked, v)
	default:
		return result, false, v
	}
}

func (s *Subject[E]) hasTTL() bool {
	return slices.ContainsFunc(s.states, func(state State) bool { return state.TTL > 0 })
}

func (s *Subject[E]) hasTimers() bool { return slices.ContainsFunc(s.states, State.isTimers) }

func (s State) isTimers() bool { return s.Kind == probe.TimersKind }

// Aims implements [campaign.Subject].
func (s *Subject[E]) Aims() []promise.Promise {
	var aims []promise.Promise
	for _, r := range rules[E]() {
		if (r.applies == nil || r.applies(s)) && (r.withoutKeys || !s.traits.Keyless) {
			aims = append(aims, r.promise)
		}
	}
	return aims
}

// Promises implements [campaign.Subject].
func (s *Subject[E]) Promises() []reports.Promise {
	var rows []reports.Promise
	for _, p := range s.Aims() {
		if why := s.unchecked[p]; why != "" {
			rows = append(rows, verdict.UncheckedRow(p, why))
		} else {
			rows = append(rows, verdict.Row(p, s.hazardsOf(p)...))
		}
	}
	if s.traits.External {
		return rows
	}
	return append(rows,
		verdict.Row(promise.NoPanic), verdict.Row(promise.NoHang), verdict.Row(promise.NoLeak), watch.RaceRow())
}

func (s *Subject[E]) hazardsOf(p promise.Promise) []reports.Hazard {
	hazards := ruleOf[E](p).hazards
	if p == promise.SurvivesRestore && s.input.Elsewhere != nil {
		return append(hazards, restoredElsewhere)
	}
	return hazards
}

// Run implements [campaign.Subject].
func (s *Subject[E]) Run(ctx context.Context, c Case[E], seeking *verdict.Violation) (campaign.Outcome, error) {
	const hasHung = "the operator has hung"
	switch {
	case seeking != nil && (s.hung || seeking.Promise == promise.NoRace):
		return campaign.Outcome{}, campaign.ErrStuck // the race detector reports each race once
	case seeking != nil && c.Promise == promise.StateBounded:
		return campaign.Outcome{}, campaign.ErrStuck // its case is only a seed
	case c.hang != nil:
		return campaign.Outcome{Violations: []*verdict.Violation{c.hang}, Halt: hasHung}, nil
	case s.hung:
		return campaign.Outcome{Halt: hasHung}, nil
	case seeking == nil && s.unchecked[c.Promise] != "" && c.Promise != promise.StateBounded:
		return campaign.Outcome{}, nil
	}
	x := &check[E]{Subject: s, Case: c, ctx: ctx, witnesses: map[string]int64{}, shrinking: seeking != nil}
	violations, finished, broken := watched(s, x.violations)
	var outcome campaign.Outcome
	if finished {
		outcome.Witnesses = x.witnesses
	} else {
		s.hung = true
		outcome.Halt = hasHung
	}
	if len(violations) == 0 && broken != nil {
		violations = append(violations, broken)
	}
	for _, v := range violations {
		// Shrinking must not slide to records that the operator is right to refuse.
		if seeking != nil && v.Problem == Refused && v.Actual != seeking.Actual {
			continue
		}
		s.explain(v, c.Records)
		if locator, ok := s.target.(Locator); ok {
			locator.Locate(v)
		}
		if v.Promise != promise.NoLeak && v.Promise != promise.NoRace && !s.input.Waivers.Cover(v.Name()) {
			s.blockDependents(c.Promise)
		}
		outcome.Violations = append(outcome.Violations, v)
	}
	return outcome, nil
}

// The reasons for which a promise waits for another.
const (
	keyFirst       = "a record's key must be stable first"
	agreementFirst = "two plain runs must agree first"
)

// blockDependents leaves out the checks that would fail too, and blame the wrong cause.
func (s *Subject[E]) blockDependents(broken promise.Promise) {
	for _, r := range rules[E]() {
		switch {
		case broken == promise.StableKey && r.promise != promise.StableKey:
			s.unchecked[r.promise] = keyFirst
		case broken == promise.Deterministic && r.comparesRuns:
			s.unchecked[r.promise] = cmp.Or(s.unchecked[r.promise], agreementFirst)
		}
	}
}

// Simpler implements [campaign.Subject].
func (s *Subject[E]) Simpler(c Case[E]) iter.Seq[Case[E]] {
	return func(yield func(Case[E]) bool) {
		for records := range campaign.Shorter(c.Records) {
			shorter := c
			shorter.Records = records
			if !yield(shorter) {
				return
			}
		}
	}
}

// Size implements [campaign.Subject].
func (s *Subject[E]) Size(c Case[E]) int { return len(c.Records) }

// Annotate implements [campaign.Annotator].
func (s *Subject[E]) Annotate(result *reports.Result) {
	isBounded := func(row reports.Promise) bool { return row.Name == string(promise.StateBounded) }
	if slices.ContainsFunc(result.Promises, isBounded) {
		result.IdleState = s.idle
	}
}
