package operator

// The checks in this file run the same records in a second way that must not matter.

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/keystress/keystress/engines/keyed"
	checker "github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// Refused is the problem of a violation whose Actual is the operator's own error.
const Refused = "the operator returned an error"

// asViolation describes the error of a plain run: a panic, or else a refusal.
func asViolation(err error) *verdict.Violation {
	if v := checker.Violation(err); v != nil {
		return v
	}
	v := &verdict.Violation{Promise: promise.Deterministic, Problem: Refused}
	if located, ok := errors.AsType[*keyed.Error](err); ok {
		v.Where, err = located.Where(), located.Err
	}
	v.Actual = err.Error()
	return v
}

// against runs the records in another way, which how describes, and compares each
// key's outputs with those of a first run.
func (x *check[E]) against(first run, v variation, how string, cause Cause) (run, *verdict.Violation) {
	other, err := x.run(first.like(v))
	violation := x.compare(first, other, err, how, cause)
	if violation == nil || !x.traits.Keyless || x.Promise == promise.Deterministic {
		return other, violation
	}
	// Nothing has shown that the first run agrees with itself.
	again, err := x.run(first.like(first.variation))
	if x.compare(first, again, err, how, cause) != nil {
		return other, nil
	}
	return other, violation
}

// compare judges a second run, which may have ended with an error.
func (x *check[E]) compare(first, other run, err error, how string, cause Cause) *verdict.Violation {
	switch {
	case errors.Is(err, ErrNoAnswer):
		return nil
	case err != nil:
		return &verdict.Violation{
			Promise: x.Promise, Problem: "the operator fails " + how, Actual: err.Error(), Detail: x.advice(cause),
			Setup: other.variation.describe(),
		}
	case first.Inputs != other.Inputs:
		return nil
	}
	only := other.variation.Only
	for _, key := range keysOf(first, other) {
		if only != nil && !bytes.Equal(key.Encoded, only) {
			continue
		}
		name := key.name()
		if want, got, differ := firstDifference(first.Outputs[name], other.Outputs[name], Output.same); differ {
			return &verdict.Violation{
				Promise: x.Promise, Problem: x.outputsAre() + " different " + how, Key: key.Shown,
				Expected: want + ", as in a plain run", Actual: got, Detail: x.advice(cause),
				Setup: other.variation.describe(),
			}
		}
	}
	return nil
}

func (s *Subject[E]) outputsAre() string {
	if s.traits.Keyless {
		return "the outputs are"
	}
	return "a key's outputs are"
}

// keysOf returns the keys of some runs, in the order of their first appearance.
func keysOf(runs ...run) (keys []Key) {
	seen := map[string]bool{}
	for _, r := range runs {
		for _, key := range r.Keys {
			if !seen[key.name()] {
				keys = append(keys, key)
				seen[key.name()] = true
			}
		}
	}
	return keys
}

// deterministic is also where errors and panics are reported. Records that the
// operator refuses break nothing unless they are whole: a part of a valid input
// need not be valid.
func (x *check[E]) deterministic() *verdict.Violation {
	first, err := x.run(variation{Setup: Setup{WatchFields: x.traits.Keyless}})
	if err != nil {
		v := asViolation(err)
		if errors.Is(err, ErrNoAnswer) || v.Problem == Refused && !x.Whole || x.failsForExpiry() != nil {
			return nil
		}
		return v
	}
	if x.traits.Keyless && !first.ChangedStatic {
		return nil
	}
	second, v := x.against(first, variation{Setup: Setup{OtherChance: true}}, "in a second run", Chance)
	if second.Inputs == first.Inputs {
		x.witness(outputCompared, first.outputCount())
	}
	return v
}

func (x *check[E]) keysIndependent() *verdict.Violation {
	const maxAlone = 8
	first, err := x.run(variation{})
	if err != nil {
		return nil
	}
	keys := slices.Clone(first.Keys)
	slices.Reverse(keys) // a later key has had more to pick up
	for i := 0; len(keys) > 1 && i < min(len(keys), maxAlone); i++ {
		alone := variation{Setup: Setup{Only: append([]byte{}, keys[i].Encoded...)}}
		if _, v := x.against(first, alone, "when it is alone", SharedField); v != nil {
			return v
		}
		x.witness(keyRunAlone, min(len(first.Outputs[keys[i].name()]), 1))
	}
	_, v := x.against(first, variation{Setup: Setup{Parallelism: 3}}, "at parallelism 3", SubtaskNumber)
	return v
}

func (x *check[E]) cleanupIndependent() *verdict.Violation {
	first, err := x.run(variation{})
	if err != nil {
		return nil
	}
	other, v := x.against(first, variation{sweepBefore: true, pauses: x.pausesAround(first, usualPauses)},
		"when expired state is swept at once", ExpiredIsVisible)
	x.witness(itemSwept, int(other.Swept))
	return v
}

func (x *check[E]) backendIndependent() *verdict.Violation {
	first, err := x.run(variation{})
	if err != nil {
		return nil
	}
	x.witness(otherBackend, first.outputCount())
	if x.traits.External {
		_, v := x.against(first, variation{Setup: Setup{Storage: Bytes}}, "on RocksDB than on the heap", OtherBackend)
		if v == nil {
			return nil
		}
		return cmp.Or(x.writtenBack(), v) // that names the cause
	}
	_, reusing := x.against(first, variation{Setup: Setup{Storage: ReusedBuffers}},
		"on a backend that reuses its buffers", SharedBuffer)
	_, own := x.against(first, variation{Setup: Setup{Storage: Own}}, "on the job's own backend", OtherBackend)
	return cmp.Or(reusing, own)
}

func (x *check[E]) survivesDrift() *verdict.Violation {
	target, ok := x.target.(DriftTarget[E])
	if _, err := x.run(variation{}); err != nil || !ok {
		return nil
	}
	v, expired := target.CheckDrift(x.ctx, x.Records, x.input.Drift)
	if expired {
		x.witness(driftChecked, 1)
	}
	return v
}
