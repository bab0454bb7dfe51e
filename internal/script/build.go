package script

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/probe"
)

// The limits on a case.
const (
	maxStates = 1024
	// MaxPad is for a state without a size, whose values start with a varint.
	MaxPad = engines.MaxValue - binary.MaxVarintLen64
	// MaxParallelism and MaxBatch are the runtime's own limits.
	MaxParallelism = 1024
	MaxBatch       = 128 << 10
	// maxWork bounds the sum of all counts and times.
	maxWork = 10_000_000
	// maxDepth is how deep loops may be nested.
	maxDepth = 4
)

// A builder makes a case from its JSON form, and refuses what makes no sense.
type builder struct {
	*Case
	work      int
	footprint *footprint
}

func newBuilder(wire *wireCase) (*builder, error) {
	c := &Case{
		Name: wire.Name, Parallelism: wire.Parallelism, KeyGroups: wire.KeyGroups, Batch: wire.Batch,
		Background: wire.Cleanup == background, Cache: wire.Cache, Fail: wire.Fail,
	}
	err := cmp.Or(
		oneOf("cleanup", wire.Cleanup, "", "off", background),
		within("key_groups", c.KeyGroups, 0, keygroup.Max),
		c.checkParallelism(c.Parallelism),
		within("batch", c.Batch, 0, MaxBatch),
		within("the number of states", len(wire.States), 1, maxStates),
	)
	if err == nil && wire.Steps == nil {
		err = errors.New(`"steps" is missing`)
	}
	if err == nil && c.Fail != nil {
		err = cmp.Or(oneOf("method", c.Fail.Method, Methods...), within("number", c.Fail.Number, 1, maxWork))
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(wire.States)) {
		state, err := buildState(name, wire.States[name])
		sameName := func(s State) bool { return s.StoredName() == state.StoredName() }
		if err == nil && slices.ContainsFunc(c.States, sameName) {
			err = errors.New("another state has its name or alias, or is the timers too")
		}
		if err != nil {
			return nil, fmt.Errorf("state %.80q: %w", name, err)
		}
		c.States = append(c.States, state)
	}
	return &builder{Case: c, footprint: newFootprint(c)}, nil
}

func (c *Case) checkParallelism(parallelism int) error {
	what := fmt.Sprintf("with %d key groups, parallelism", c.Groups())
	return within(what, parallelism, 0, min(c.Groups(), MaxParallelism))
}

// StoredName returns the name that the runtime is given.
func (s State) StoredName() string {
	if s.Kind == probe.TimersKind {
		return probe.TimersName
	}
	return *cmp.Or(s.Alias, &s.Name)
}

func buildState(name string, wire wireState) (State, error) {
	s := State{Name: name, Alias: (*string)(wire.Alias), Kind: wire.Kind, Size: wire.Size, Pad: wire.Pad}
	if wire.TTL != nil && s.Kind == probe.TimersKind {
		return s, errors.New(`timers take no "ttl"`)
	}
	if wire.TTL != nil {
		s.TTL = keyed.TTL{
			Millis: *wire.TTL, OnRead: wire.Update == onRead, ReturnExpired: wire.Visibility == returnExpired,
		}
		if *wire.TTL < 1 {
			return s, fmt.Errorf(`"ttl" must be 1 or more, not %d; a state without one never expires`, *wire.TTL)
		}
	}
	mostPad := MaxPad
	if s.Size != 0 {
		mostPad = engines.MaxValue - s.Size
	}
	return s, cmp.Or(
		oneOf("kind", s.Kind, probe.ValueKind, probe.ListKind, probe.MapKind, probe.ReducingKind,
			probe.AggregatingKind, probe.TimersKind),
		oneOf("update", wire.Update, "", onWrite, onRead),
		oneOf("visibility", wire.Visibility, "", neverExpired, returnExpired),
		within("size", cmp.Or(s.Size, MinSize), MinSize, engines.MaxValue),
		within("pad", s.Pad, 0, mostPad),
	)
}

func oneOf[T ~string](what string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(allowed), func(v T) bool { return v == "" })
	return fmt.Errorf("%s %.80q is not one of %q", what, value, named)
}

func within(what string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%s must be %d to %d, not %d", what, least, most, n)
	}
	return nil
}

func (b *builder) addStep(raw []byte) error {
	var wire wireStep
	if err := decodeStrictly(raw, &wire); err != nil {
		return err
	}
	step, err := b.step(&wire, 0, value(wire.Keys).Count)
	if n := len(b.Steps); err == nil && n > 0 && step.At < b.Steps[n-1].At {
		err = fmt.Errorf(`"at" goes back from %d to %d`, b.Steps[n-1].At, step.At)
	}
	if err == nil {
		err = b.footprint.add(&step)
	}
	b.Steps = append(b.Steps, step)
	return err
}

// step builds a step in a record, or in each of those of some keys.
func (b *builder) step(w *wireStep, depth, keys int) (Step, error) {
	s := Step{
		At: value(w.At), Key: string(value(w.Key)), Op: w.Op, Field: string(value(w.Field)),
		Value: value(w.Value), Values: value(w.Values), Count: w.Count, Parallelism: w.Parallelism, Times: w.Times,
		Each: w.Each, Limit: w.Limit, After: w.After, Current: w.Current, Keys: value(w.Keys), Fields: w.Series,
	}
	kind, err := b.findState(w, &s)
	if err != nil {
		return s, err
	}
	key := s.Key
	if w.Keys != nil {
		key = s.Keys.Name(key, 0)
	}
	field := s.Field
	if s.Op == Fill || s.Count > 0 {
		field = s.Fields.Name(field, 0)
	}
	b.work += s.Keys.Count + max(keys, 1)*min(s.Count*max(s.Times, 1)+s.Times, maxWork+1)
	err = cmp.Or(
		members(w, kind, depth > 0),
		oneOf("each", s.Each, "", EachGet, EachIncrement, EachRemoveOdd),
		within("count", s.Count, 0, maxWork), within("times", s.Times, 0, maxWork),
		checkKeys(w.Keys), s.Fields.check(s.Count), b.checkParallelism(s.Parallelism),
		within("limit", s.Limit, 0, maxWork), within("after", s.After, 0, maxWork),
		within("the sum of all counts and times", b.work, 0, maxWork),
		within("the depth of loop bodies", depth, 0, maxDepth),
		within("the key's length", len(key), 0, engines.MaxKey),
		within("the field's length", len(field), 0, engines.MaxField),
	)
	if err == nil && w.Want != nil {
		s.Want, err = canonicalWant(w.Want, kind, s.Op)
	}
	for i := 0; err == nil && i < len(w.Body); i++ {
		var inner Step
		inner, err = b.step(&w.Body[i], depth+1, keys)
		if err != nil {
			err = fmt.Errorf("body step %d: %w", i+1, err)
		}
		s.Body = append(s.Body, inner)
	}
	return s, err
}

func checkKeys(keys *Keys) error {
	if keys == nil {
		return nil
	}
	return cmp.Or(within("the count of keys", keys.Count, 1, maxWork), keys.check(keys.Count))
}

func (s Series) check(count int) error {
	return cmp.Or(
		within("from", s.From, 0, maxNumber), within("stride", s.Stride, -maxNumber, maxNumber),
		within("the last number, by from, stride and count,", s.number(max(count-1, 0)), 0, maxNumber),
	)
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func (b *builder) findState(w *wireStep, s *Step) (probe.Kind, error) {
	if !w.Op.OnState() {
		return "", nil
	}
	if w.State == nil {
		return "", fmt.Errorf(`"state" is missing, and op %.80q is not one of %q`, w.Op, statelessOps)
	}
	s.State = slices.IndexFunc(b.States, func(s State) bool { return s.Name == *w.State })
	if s.State < 0 {
		return "", fmt.Errorf("state %.80q is not declared", *w.State)
	}
	kind := b.States[s.State].Kind
	return kind, oneOf(fmt.Sprintf("on a %s state, op", kind), w.Op, Ops(kind)...)
}

// members checks that a step has what its op needs, and nothing that it would ignore.
func members(w *wireStep, kind probe.Kind, inBody bool) error {
	if inBody && (w.Op.onJob() || w.Op == Lag) {
		return fmt.Errorf("op %q cannot be in a loop's body", w.Op)
	}
	field := takesField(kind, w.Op)
	loop := w.Op == Entries
	fill := w.Op == Fill
	numbered := w.Count != 0 && kind == probe.MapKind
	for _, m := range []struct {
		name                      string
		present, needed, optional bool
	}{
		{"at", w.At != nil, !inBody, false},
		{"key", w.Key != nil, !inBody && w.Op.OnState(), !inBody},
		{"keys", w.Keys != nil, false, !inBody && !w.Op.onJob() && w.Op != Lag},
		{"state", w.State != nil, w.Op.OnState(), false},
		{"field", w.Field != nil, field && !w.Current, fill && kind == probe.MapKind},
		{"value", w.Value != nil, takesValue(kind, w.Op), fill},
		{"values", w.Values != nil, takesValues(kind, w.Op), false},
		{"count", w.Count != 0, false, takesCount(kind, w.Op) && !w.Current},
		{"from", w.From != 0, false, numbered},
		{"stride", w.Stride != 0, false, numbered},
		{"scatter", w.Scatter, false, numbered},
		{"want", w.Want != nil, false, fill || w.Count == 0},
		{"parallelism", w.Parallelism != 0, w.Op == Rescale, false},
		{"each", w.Each != "", false, loop},
		{"limit", w.Limit != 0, false, loop},
		{"body", w.Body != nil, false, loop},
		{"after", w.After != 0, false, inBody},
		{"current", w.Current, false, inBody && field},
	} {
		if m.needed && !m.present {
			return fmt.Errorf("op %q needs %q", w.Op, m.name)
		}
		if m.present && !m.needed && !m.optional {
			return fmt.Errorf("op %q takes no %q here", w.Op, m.name)
		}
	}
	return nil
}

// canonicalWant spells a wanted answer as [Execute] spells the real one.
func canonicalWant(raw json.RawMessage, kind probe.Kind, op Op) (string, error) {
	switch {
	case op == Get && (kind == probe.ListKind || kind == probe.TimersKind):
		return respell(raw, []int64{}, "an array of whole numbers")
	case op == Get:
		return respell[*int64](raw, nil, "a whole number or null")
	case op == Contains || op == IsEmpty:
		return respell(raw, false, "true or false")
	case op == Entries:
		return respell(raw, map[string]*int64{}, "an object of fields and whole numbers")
	default:
		return "", fmt.Errorf(`op %q gives no answer, so it takes no "want"`, op)
	}
}

// respell reads null as absent.
func respell[T any](raw json.RawMessage, absent T, shape string) (string, error) {
	answer := absent
	if string(raw) != "null" && json.Unmarshal(raw, &answer) != nil {
		return "", fmt.Errorf(`"want" must be %s`, shape)
	}
	return spell(answer), nil
}

func spell[T any](answer T) string {
	data, _ := json.Marshal(answer) // answers are numbers and strings
	return string(data)
}
