package script

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/keystress/keystress/internal/probe"
)

// Write writes a case as [Read] reads it, with a line for each step.
func Write(w io.Writer, c *Case) error {
	head := wireCase{
		Format: Format, Name: c.Name, Parallelism: c.Parallelism, KeyGroups: c.KeyGroups, Batch: c.Batch,
		Cache: c.Cache, Fail: c.Fail, States: map[string]wireState{},
	}
	if c.Background {
		head.Cleanup = background
	}
	for _, s := range c.States {
		head.States[s.Name] = s.wire()
	}
	data, err := json.Marshal(head)
	if err != nil {
		return err
	}
	data = append(bytes.TrimSuffix(data, []byte("}")), ",\n \"steps\":["...)
	for i := range c.Steps {
		wire := c.wire(&c.Steps[i])
		wire.At = &c.Steps[i].At
		wire.Key = new(byteString(c.Steps[i].Key))
		if keys := &c.Steps[i].Keys; keys.Count > 0 {
			wire.Keys = keys
		}
		line, err := json.Marshal(wire)
		if err != nil {
			return err
		}
		if i > 0 {
			data = append(data, ',')
		}
		data = append(append(data, "\n  "...), line...)
	}
	_, err = w.Write(append(data, "]}\n"...))
	return err
}

func (s State) wire() wireState {
	wire := wireState{Kind: s.Kind, Alias: (*byteString)(s.Alias), Size: s.Size, Pad: s.Pad}
	if s.TTL.Millis > 0 {
		wire.TTL = &s.TTL.Millis
		wire.Update = onWrite
		wire.Visibility = neverExpired
		if s.TTL.OnRead {
			wire.Update = onRead
		}
		if s.TTL.ReturnExpired {
			wire.Visibility = returnExpired
		}
	}
	return wire
}

// wire leaves out what the step's op does not use.
func (c *Case) wire(s *Step) wireStep {
	wire := wireStep{
		After: s.After, Op: s.Op, Times: s.Times, Parallelism: s.Parallelism, Want: json.RawMessage(s.Want),
	}
	if !s.Op.OnState() {
		return wire
	}
	state := &c.States[s.State]
	wire.State = &state.Name
	if takesCount(state.Kind, s.Op) {
		wire.Count = s.Count
	}
	if wire.Count > 0 && state.Kind == probe.MapKind {
		wire.Series = s.Fields
	}
	switch {
	case takesField(state.Kind, s.Op) && s.Current:
		wire.Current = true
	case takesField(state.Kind, s.Op), s.Op == Fill && state.Kind == probe.MapKind:
		wire.Field = new(byteString(s.Field))
	}
	switch {
	case takesValue(state.Kind, s.Op):
		wire.Value = &s.Value
	case takesValues(state.Kind, s.Op):
		wire.Values = new(append([]int64{}, s.Values...))
	case s.Op == Fill:
		wire.Value = &s.Value
	case s.Op == Entries:
		wire.Each = s.Each
		wire.Limit = s.Limit
		for i := range s.Body {
			wire.Body = append(wire.Body, c.wire(&s.Body[i]))
		}
	}
	return wire
}
