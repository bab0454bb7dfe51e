package keyed

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/slabmap"
	"github.com/keystress/keystress/internal/probe"
)

// A state is the untyped core of all five kinds: a table, and the TTL rules.
type state struct {
	probe.Declaration
	ttl    TTL
	sub    *Subtask
	index  int
	access probe.Access

	// The codecs, as a checkpoint describes them. Only a map has one for its fields.
	fieldCodec, valueCodec codecInfo

	uses  int   // reads and writes since the last batch began
	loops int   // opened so far
	swept int64 // in this round of the cleaner

	activity probe.Activity

	// A list element's field is its number among all that the state was ever
	// given, so an append need not read the list.
	appended uint64

	// Buffers, so that a record allocates nothing.
	field, value []byte
	idleCursors  []*cursor

	pager        engines.Pager // nil unless the table is one
	getsFromPage bool          // whether the page may answer a Get of the entry that its reader is at
	page         []engines.Entry
	reader       *cursor // that holds the page, if any does
	loopPageSize int

	_ [64]byte // keeps another subtask's state off this cache line
}

// declare adds a state to the subtask. A mistake fails the job once Open returns.
func declare[T any](sub *Subtask, name string, kind probe.Kind, values Codec[T], ttl TTL) *state {
	if ttl.Millis == 0 {
		ttl = Forever
	}
	declaration := probe.Declaration{Name: name, Kind: kind, TTL: probe.TTL(ttl), ShowValue: probe.Show(values)}
	s := &state{Declaration: declaration, ttl: ttl, sub: sub}
	s.valueCodec = inspectCodec(values)
	s.field = slabmap.NewBuffer()
	s.value = slabmap.NewBuffer()
	s.idleCursors = make([]*cursor, 0, 8)
	s.page = make([]engines.Entry, 8)
	s.loopPageSize = 1
	s.index = len(sub.states)
	s.access.State = s.index
	var err error
	switch {
	case !sub.opening:
		err = errors.New("state can only be declared in Open")
	case ttl.Millis < 0:
		err = fmt.Errorf("its TTL of %d ms is negative", ttl.Millis)
	case slices.ContainsFunc(sub.states, func(other *state) bool { return other.Name == name }):
		err = errors.New("it is declared twice")
	default:
		s.Table, err = sub.backend.Table(engines.TableSpec{
			Subtask: sub.index, Name: name, Fields: kind.HasFields(), List: kind == probe.ListKind, TTL: ttl.Millis,
		})
	}
	if s.fail(err) == nil {
		sub.progress.Advanced.Set()
		s.pager, _ = s.Table.(engines.Pager)
		s.getsFromPage = s.pager != nil && !needsEveryGet(s.Table)
		sub.states = append(sub.states, s)
		sub.hasTTL = sub.hasTTL || ttl.Millis > 0
	}
	return s
}

// needsEveryGet reports whether [engines.WrapTable] has put a wrapper around the table
// that a Get answered from a page would bypass.
func needsEveryGet(table engines.Table) bool {
	wrapped, ok := table.(interface{ NeedsEveryGet() bool })
	return ok && wrapped.NeedsEveryGet()
}

// named puts the state's name on an error.
func (s *state) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state %q: %w", s.Name, err)
}

// fail ends the job with err, unless it is nil.
func (s *state) fail(err error) error {
	if err == nil {
		return nil
	}
	return s.halt(err)
}

// halt is fail for an error that is known not to be nil.
func (s *state) halt(err error) error { return s.sub.fail(s.named(err)) }

// idle reports whether no record is being handled, so that the state cannot be used.
func (s *state) idle() bool { return s.sub.record == 0 }

func encodingError(what string, size, limit int, err error) error {
	if err != nil {
		return fmt.Errorf("encode a %s: %w", what, err)
	}
	return fmt.Errorf("a %s of %d bytes is past the limit of %d", what, size, limit)
}

func (s *state) undecoded(err error) error { return s.halt(fmt.Errorf("decode: %w", err)) }

// read is the point read. Without a codec, it only tells whether there is a value.
func read[T any](s *state, codec Codec[T], field []byte) (value T, found bool, err error) {
	s.uses++
	if s.idle() {
		return value, false, s.halt(ErrNoKey)
	}
	s.sub.progress.UsedState.Set()
	var item engines.Item
	if s.reader != nil && s.atField(field) {
		item = s.page[s.reader.at].Item
		found = true
	} else {
		item, found, err = s.table().Get(s.sub.key, field)
		if err != nil {
			return value, false, s.halt(err)
		}
	}
	if found && s.ttl.Millis > 0 && item.Stamp <= s.ttl.stale(s.sub.now) {
		item.Value, found, err = s.applyTTL(field, item)
		if err != nil {
			return value, false, err
		}
	}
	if s.sub.observer != nil {
		if err := s.notify(probe.OpGet, found, field, item.Value); err != nil {
			return value, false, err
		}
	}
	if found && codec != nil {
		value, err = codec.Decode(item.Value)
		if err != nil {
			return value, false, s.undecoded(err)
		}
	}
	return value, found, nil
}

func (s *state) expired(item engines.Item) bool { return s.ttl.expired(item.Stamp, s.sub.now) }

// applyTTL applies the TTL rules to an item that a read has come to. The value is
// valid until the state is used again.
func (s *state) applyTTL(field []byte, item engines.Item) (value []byte, visible bool, err error) {
	s.value = append(s.value[:0], item.Value...) // the table's bytes are valid only until its next call
	switch {
	case s.expired(item):
		return s.value, s.ttl.ReturnExpired, s.delete(field)
	case s.ttl.OnRead && item.Stamp != s.sub.now:
		err = s.write(field, s.value)
	}
	return s.value, true, err
}

// put stores a value that a codec has encoded into the state's buffer, or fails with the codec's err.
func (s *state) put(op probe.Op, field, value []byte, err error) error {
	s.uses++
	if s.idle() {
		return s.halt(ErrNoKey)
	}
	if err != nil || len(value) > engines.MaxValue {
		return s.halt(encodingError("value", len(value), engines.MaxValue, err))
	}
	s.value = value
	if err := s.write(field, value); err != nil || s.sub.observer == nil {
		return err
	}
	return s.notify(op, true, field, value)
}

func (s *state) write(field, value []byte) error {
	s.sub.progress.UsedState.Set()
	s.activity.Writes++
	if s.ttl.Millis > 0 {
		s.sub.countTTLWrite()
	}
	if err := s.table().Put(s.sub.key, field, engines.Item{Value: value, Stamp: s.sub.now}); err != nil {
		return s.halt(err)
	}
	return nil
}

func (s *state) delete(field []byte) error {
	s.sub.progress.UsedState.Set()
	if err := s.table().Delete(s.sub.key, field); err != nil {
		return s.halt(err)
	}
	return nil
}

// clear removes all that the current key holds.
func (s *state) clear() error {
	if s.idle() {
		return s.halt(ErrNoKey)
	}
	if err := s.deleteAll(); err != nil {
		return err
	}
	return s.observe(probe.OpClear, false, nil, nil)
}

func (s *state) deleteAll() error {
	if !s.Kind.HasFields() {
		return s.delete(nil)
	}
	c := s.openCursor(s.sub.key, 1)
	defer c.close()
	for done := false; !done; {
		if e, err := c.next(); e == nil {
			return err
		}
		done = c.atEnd()
		if err := s.delete(c.field()); err != nil {
			return err
		}
	}
	return nil
}
