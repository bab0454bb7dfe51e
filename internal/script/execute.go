package script

import (
	"cmp"
	"fmt"

	"github.com/keystress/keystress/internal/probe"
)

// A WrongAnswer is an answer that differs from its step's Want. Both are JSON.
type WrongAnswer struct {
	Step *Step
	Got  string
}

func (e *WrongAnswer) Error() string {
	return fmt.Sprintf("%s gave %s, and the case wants %s", e.Step.Op, e.Got, e.Step.Want)
}

// ErrTooMuchWork ends a step whose loops go on for too long.
var ErrTooMuchWork = fmt.Errorf("the step makes more than the limit of %d calls", maxCalls)

const maxCalls = 3 * maxWork

// Execute makes the calls of a step, and checks its Want and those in its body.
// It tells checked, if that is set, of each step whose Want it has compared.
func Execute(c *Case, step *Step, call Caller, checked func(*Step)) error {
	x := execution{Case: c, caller: call, checked: checked}
	return x.repeat(step, step.Field, step.Value)
}

// Execute is the function [Execute] for one record of a step. Each has a value of
// its own, and sets its timers as far from its time as the first does.
func (r Record) Execute(c *Case, call Caller, checked func(*Step)) error {
	step := &c.Steps[r.Step]
	offset := int64(r.N)
	if step.Op == SetTimer || step.Op == DeleteTimer {
		offset = c.At(r) - step.At
	}
	x := execution{Case: c, caller: call, checked: checked}
	return x.repeat(step, step.Field, step.Value+offset)
}

type execution struct {
	*Case
	caller  Caller
	calls   int
	checked func(*Step)
}

func (x *execution) call(c Call) (Answer, error) {
	x.calls++
	if x.calls > maxCalls && c.Op != CloseLoop {
		return Answer{}, ErrTooMuchWork
	}
	return x.caller(c)
}

func (x *execution) repeat(s *Step, field string, value int64) error {
	for i := range int64(max(s.Times, 1)) {
		got, err := x.once(s, field, value+i)
		if err != nil {
			return err
		}
		if got != s.Want {
			return &WrongAnswer{s, got}
		}
		if s.Want != "" && x.checked != nil {
			x.checked(s)
		}
	}
	return nil
}

// once returns the answer if the step wants one.
func (x *execution) once(s *Step, field string, value int64) (string, error) {
	call := Call{Op: s.Op, State: s.State}
	if !s.Op.OnState() {
		_, err := x.call(call)
		return "", err
	}
	kind := x.States[s.State].Kind
	if takesField(kind, s.Op) {
		call.Field = field
	}
	switch {
	case s.Op == Entries:
		return x.loop(s)
	case s.Op == Fill || s.Count > 0:
		return "", x.series(s, kind, value)
	case s.Op == AddAll:
		call.Op = Add
		call.Values = s.Values
	case takesValues(kind, s.Op):
		call.Values = s.Values
	case takesValue(kind, s.Op):
		call.Values = []int64{value}
	}
	answer, err := x.call(call)
	if err != nil || s.Want == "" {
		return "", err
	}
	return answer.Spell(kind, s.Op), nil
}

// Spell returns the answer to a Get, Contains or IsEmpty as a Want spells it.
func (a Answer) Spell(kind probe.Kind, op Op) string {
	switch {
	case op != Get:
		return spell(a.Found == (op == Contains))
	case kind == probe.ListKind || kind == probe.TimersKind:
		return spell(append([]int64{}, a.Values...))
	case !a.Found:
		return "null"
	case kind == probe.AggregatingKind && a.Count > 0:
		return spell(floorDiv(a.Value, a.Count))
	default:
		return spell(a.Value)
	}
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// series makes the calls of a step with a Count.
func (x *execution) series(s *Step, kind probe.Kind, first int64) error {
	op := s.Op
	switch {
	case kind == probe.ListKind:
		op = Add
	case op == Fill:
		op = Put
	}
	for i := range s.Count {
		call := Call{Op: op, State: s.State}
		if takesValue(kind, op) {
			call.Values = []int64{first + int64(i)}
		}
		if kind == probe.MapKind {
			call.Field = s.Fields.Name(s.Field, i)
		}
		if _, err := x.call(call); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) loop(s *Step) (got string, err error) {
	open := OpenEntries
	if s.Each == EachGet {
		open = OpenFields
	}
	if _, err := x.call(Call{Op: open, State: s.State}); err != nil {
		return "", err
	}
	defer func() {
		_, closeErr := x.call(Call{Op: CloseLoop, State: s.State})
		err = cmp.Or(err, closeErr)
	}()
	reported := map[string]*int64{}
	for n := 1; s.Limit == 0 || n <= s.Limit; n++ {
		entry, err := x.call(Call{Op: Next, State: s.State})
		if err != nil {
			return "", err
		}
		if !entry.Found {
			break
		}
		value, err := x.visit(s, n, entry)
		if err != nil {
			return "", err
		}
		if s.Want != "" {
			reported[entry.Field] = value
		}
	}
	if s.Want == "" {
		return "", nil
	}
	return spell(reported), nil
}

// visit runs a loop's body for its n-th entry, and returns the value to report.
func (x *execution) visit(s *Step, n int, entry Answer) (reported *int64, err error) {
	call := Call{State: s.State, Field: entry.Field}
	switch {
	case s.Each == EachGet:
		call.Op = Get
		entry, err = x.call(call)
	case s.Each == EachIncrement:
		call.Op = Put
		call.Values = []int64{entry.Value + 1}
		_, err = x.call(call)
	case s.Each == EachRemoveOdd && entry.Value%2 != 0:
		call.Op = Remove
		_, err = x.call(call)
	}
	for i := 0; err == nil && i < len(s.Body); i++ {
		switch inner := &s.Body[i]; {
		case inner.After != 0 && inner.After != n:
		case inner.Current:
			err = x.repeat(inner, call.Field, inner.Value)
		default:
			err = x.repeat(inner, inner.Field, inner.Value)
		}
	}
	if entry.Found {
		reported = &entry.Value
	}
	return reported, err
}
