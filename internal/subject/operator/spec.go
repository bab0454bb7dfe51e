package operator

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// A Spec judges one key's outputs, given its events. It returns nil, or a violation
// with the problem and what was expected and found.
type Spec[E any] func(events []E, outputs []Output) *verdict.Violation

// Expecting returns the spec of a function that gives a key's outputs.
func Expecting[E any](expected func(events []E) []Output) Spec[E] {
	return func(events []E, outputs []Output) *verdict.Violation {
		wanted := expected(events)
		// The outputs of one record may come in any order, so wanted is cut where they are.
		for len(outputs) > 0 {
			n := sameOrigin(outputs)
			next := wanted[:min(n, len(wanted))]
			if extra := without(outputs[:n], next); len(extra) > 0 {
				return mismatch(without(next, outputs[:n]), showFirst(extra))
			}
			outputs, wanted = outputs[n:], wanted[n:]
		}
		if len(wanted) > 0 {
			return mismatch(wanted, showFirst(nil))
		}
		return nil
	}
}

func mismatch(wanted []Output, actual string) *verdict.Violation {
	expected := showFirst(nil)
	if len(wanted) > 0 {
		expected = display.Shorten(wanted[0].Shown, maxShown)
	}
	return &verdict.Violation{Problem: "a key's outputs are not those specified", Expected: expected, Actual: actual}
}

// Keeping returns the spec of an invariant.
func Keeping[E any](invariant func(events []E, outputs []Output) error) Spec[E] {
	return func(events []E, outputs []Output) *verdict.Violation {
		err := invariant(events, outputs)
		if err == nil {
			return nil
		}
		var shown []string
		for _, o := range outputs {
			shown = append(shown, o.Shown)
		}
		return &verdict.Violation{
			Problem: "a key's outputs break the invariant: " + display.Shorten(err.Error(), maxShown),
			Actual:  display.Shorten(fmt.Sprint(shown), maxShown),
		}
	}
}

// asSpecified holds each key's outputs to the user's spec, once its timers have fired.
func (x *check[E]) asSpecified() *verdict.Violation {
	r, err := x.run(variation{KeepValues: true, finalTimers: 8 * usualFinalTimers})
	if err != nil {
		return nil
	}
	for _, key := range r.Keys {
		if r.pending[key.name()] {
			continue // it has more outputs to come
		}
		var events []E
		for _, record := range x.Records {
			if bytes.Equal(x.keyOf(record).Encoded, key.Encoded) {
				events = append(events, record.Event)
			}
		}
		outputs := slices.Clone(r.Outputs[string(key.Encoded)])
		x.witness(keySpecified, min(len(outputs), 1))
		if v := x.applySpec(events, outputs); v != nil {
			v.Promise, v.Key = promise.AsSpecified, key.Shown
			return v
		}
	}
	return nil
}

func (x *check[E]) applySpec(events []E, outputs []Output) (v *verdict.Violation) {
	defer func() {
		if value := recover(); value != nil {
			// It has a name of its own, so that shrinking does not slide to events that the spec cannot take.
			v = &verdict.Violation{
				Situation: "panic", Problem: fmt.Sprintf("the spec panicked with %.300q", fmt.Sprint(value)),
			}
		}
	}()
	return x.input.Spec(events, outputs)
}
