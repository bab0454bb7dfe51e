package keyed

import (
	"encoding/binary"
	"fmt"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/pool"
)

// A cursor walks the stored entries of one key. All that it holds is the last
// field it reached, so no write and no sweep can invalidate it.
type cursor struct {
	state   *state
	key     []byte
	field   []byte
	started bool
}

func (s *state) openCursor() cursor {
	c := cursor{state: s, key: s.sub.key}
	if n := len(s.idleCursors); n > 0 {
		c.field, s.idleCursors = s.idleCursors[n-1], s.idleCursors[:n-1]
	}
	return c
}

func (c *cursor) close() { c.state.idleCursors = append(c.state.idleCursors, c.field) }

// next moves to the next stored entry, expired or not, and leaves it in the
// state's entry.
func (c *cursor) next() (found bool, err error) {
	s := c.state
	if c.started {
		found, err = s.Table.Next(c.key, c.field, &s.entry)
	} else {
		found, err = s.Table.First(c.key, &s.entry)
	}
	if err != nil {
		return false, s.halt(err)
	}
	if !found {
		return false, nil
	}
	if c.started && !ascending(c.field, s.entry.Field) {
		return false, s.fail(fmt.Errorf("%w: the field after %q cannot be %q", engines.ErrContract, c.field, s.entry.Field))
	}
	c.field, c.started = pool.Set(c.field, s.entry.Field), true
	return true, nil
}

// ascending reports whether a sorts before b, without a call for fields of one word.
func ascending(a, b []byte) bool {
	if len(a) == 8 && len(b) == 8 {
		return binary.BigEndian.Uint64(a) < binary.BigEndian.Uint64(b)
	}
	return string(a) < string(b)
}
