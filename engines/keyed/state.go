package keyed

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keystress/keystress/engines"
)

// A state is the untyped core of all five kinds: a table, and the TTL rules.
type state struct {
	Declaration
	sub    *Subtask
	index  int
	access Access

	uses int // since the last lookahead

	// A list element's field is its number among all that the state was ever
	// given, so an append need not read the list.
	appended uint64

	// Buffers, so that a record allocates nothing.
	entry        engines.Entry
	field, value []byte
	idleCursors  [][]byte

	_ [64]byte // keeps another subtask's state off this cache line
}

// declare adds a state to the subtask. A mistake fails the job once Open returns.
func declare[T any](sub *Subtask, name string, kind Kind, values Codec[T], ttl TTL) *state {
	if ttl.Millis == 0 {
		ttl = Forever
	}
	s := &state{Declaration: Declaration{Name: name, Kind: kind, TTL: ttl, ShowValue: Show(values)}, sub: sub}
	s.index, s.access.State = len(sub.states), len(sub.states)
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
			Subtask: sub.index, Name: name, Fields: kind.hasFields(), TTL: ttl.Millis,
		})
	}
	if s.fail(err) == nil {
		sub.states = append(sub.states, s)
		sub.expires = sub.expires || ttl.Millis > 0
	}
	return s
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

func (s *state) halt(err error) error { return s.sub.fail(s.named(err)) }

// usable fails unless a record is in hand.
func (s *state) usable() error {
	if s.uses++; s.sub.record != 0 {
		return nil
	}
	return s.halt(ErrNoKey)
}

// encode fills a buffer, refusing what is longer than limit.
func encode[T any](buffer *[]byte, codec Codec[T], v T, what string, limit int) (err error) {
	*buffer, err = appendWithin((*buffer)[:0], codec, v, what, limit)
	return err
}

func appendWithin[T any](dst []byte, codec Codec[T], v T, what string, limit int) ([]byte, error) {
	grown, err := codec.Append(dst, v)
	if size := len(grown) - len(dst); err != nil || size > limit {
		return nil, encodingError(what, size, limit, err)
	}
	return grown, nil
}

func encodingError(what string, size, limit int, err error) error {
	if err != nil {
		return fmt.Errorf("encode a %s: %w", what, err)
	}
	return fmt.Errorf("a %s of %d bytes is past the limit of %d", what, size, limit)
}

func encodeValue[T any](s *state, codec Codec[T], v T) error {
	if err := s.usable(); err != nil {
		return err
	}
	return s.fail(encode(&s.value, codec, v, "value", engines.MaxValue))
}

func decode[T any](s *state, codec Codec[T], data []byte) (T, error) {
	v, err := codec.Decode(data)
	if err != nil {
		err = s.fail(fmt.Errorf("decode: %w", err))
	}
	return v, err
}

func (s *state) expired(item engines.Item) bool { return s.TTL.expired(item.Stamp, s.sub.now) }

// plain reports whether a read gives an item as it is, with no effect.
func (s *state) plain(stamp int64) bool {
	return s.TTL.Millis == 0 || !s.TTL.expired(stamp, s.sub.now) && (!s.TTL.OnRead || stamp == s.sub.now)
}

// get is the point read. The value is valid until the state is used again.
func (s *state) get(field []byte) (value []byte, found bool, err error) {
	item, found, err := s.Table.Get(s.sub.key, field)
	if err != nil {
		return nil, false, s.fail(err)
	}
	if value = item.Value; found && !s.plain(item.Stamp) {
		if value, found, err = s.reach(field, item); err != nil {
			return nil, false, err
		}
	}
	if err := s.observe(OpGet, found, field, value); err != nil {
		return nil, false, err
	}
	return value, found, nil
}

// reach applies the TTL rules to an item that a read has come to, if it is not plain.
func (s *state) reach(field []byte, item engines.Item) (value []byte, visible bool, err error) {
	s.value = append(s.value[:0], item.Value...) // the next call takes the table's bytes back
	if s.expired(item) {
		return s.value, s.TTL.ReturnExpired, s.delete(field)
	}
	return s.value, true, s.write(field, s.value)
}

// put stores the value that has just been encoded.
func (s *state) put(field []byte) error {
	if err := s.write(field, s.value); err != nil {
		return err
	}
	return s.observe(OpPut, true, field, s.value)
}

func (s *state) write(field, value []byte) error {
	if s.TTL.Millis > 0 {
		s.sub.noteStamp()
	}
	return s.fail(s.Table.Put(s.sub.key, field, engines.Item{Value: value, Stamp: s.sub.now}))
}

func (s *state) delete(field []byte) error { return s.fail(s.Table.Delete(s.sub.key, field)) }

// clear removes all that the current key holds.
func (s *state) clear() error {
	if err := s.usable(); err != nil {
		return err
	}
	if err := s.deleteAll(); err != nil {
		return err
	}
	return s.observe(OpClear, false, nil, nil)
}

func (s *state) deleteAll() error {
	if !s.Kind.hasFields() {
		return s.delete(nil)
	}
	c := s.openCursor()
	defer c.close()
	for {
		if found, err := c.next(); !found {
			return err
		}
		if err := s.delete(c.field); err != nil {
			return err
		}
	}
}
