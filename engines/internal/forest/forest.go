// Package forest keeps one ordered map for each key, as B+trees whose nodes are
// records of a pool.
//
// Most maps are a single node, so finding one costs a hash lookup in memory and
// a point read on disk, with no iterator over tombstones. A huge map is cached
// and evicted node by node, and a loop over it holds one path.
package forest

import (
	"encoding/binary"
	"fmt"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/pool"
)

// In the pool a root is filed under its key and any other node under its number.
const (
	rootTag = 'k'
	nodeTag = 'n'
)

// A Forest maps a key and a field to a value. It is not safe for concurrent
// use, and the bytes that it returns are valid until its next call.
type Forest struct {
	pool  *pool.Pool
	nodes uint64 // numbers given out so far

	// The cursor stays where the last call left it, so that a loop's next step,
	// or a write after a read, needs no search. An empty path is no cursor.
	root         []byte
	path         []node
	leaf         block
	low, high    []byte // the leaf holds fields in [low, high); nil is unbounded
	at           int
	field, value []byte // of entry at; field is nil if the cursor is between entries

	name    [9]byte
	scratch []byte
	roots   [][]byte

	_ [64]byte // keeps another subtask's forest off this cache line
}

// A node is a step of the path from a root to a leaf.
type node struct {
	number uint64 // zero for the root
	block  block
	child  int
}

// New returns an empty forest that has p to itself.
func New(p *pool.Pool) *Forest { return &Forest{pool: p, root: []byte{rootTag}} }

// Get returns the value at key and field. Changing it takes a Put.
func (f *Forest) Get(key, field []byte) (value []byte, found bool, err error) {
	if f.isAt(key, field) {
		return f.value, true, nil
	}
	found, err = f.seek(key, field)
	return f.value, found, err
}

// From returns the first entry of key whose field is field or greater; if
// exclusive, only greater. The field returned is nil if there is none.
func (f *Forest) From(key, field []byte, exclusive bool) (next, value []byte, err error) {
	found := f.isAt(key, field)
	if !found {
		if found, err = f.seek(key, field); err != nil || len(f.path) == 0 {
			return nil, nil, err
		}
	}
	if found && exclusive {
		f.at++
	}
	if f.at == f.leaf.count() {
		if f.field = nil; f.high == nil {
			return nil, nil, nil
		}
		f.scratch = append(f.scratch[:0], f.high...)
		if err := f.descend(f.scratch); err != nil || len(f.path) == 0 {
			return nil, nil, err
		}
		f.at = 0
	}
	f.field, f.value = f.leaf.entry(f.at)
	return f.field, f.value, nil
}

// Keys yields each key that has entries. Yield may call Get and From.
func (f *Forest) Keys(yield func(key []byte) bool) error {
	f.forget()
	return f.pool.Keys(func(name []byte) bool {
		f.forget()
		return len(name) == 0 || name[0] != rootTag || yield(name[1:])
	})
}

// Prefetch prefetches the roots of some keys.
func (f *Forest) Prefetch(keys [][]byte) {
	f.scratch, f.roots = f.scratch[:0], f.roots[:0]
	for _, key := range keys {
		start := len(f.scratch)
		f.scratch = append(append(f.scratch, rootTag), key...)
		f.roots = append(f.roots, f.scratch[start:])
	}
	f.pool.Prefetch(f.roots)
}

// Flush flushes the pool.
func (f *Forest) Flush() error {
	f.forget()
	return f.pool.Flush()
}

func (f *Forest) forget() { f.path, f.field = f.path[:0], nil }

// isAt reports whether the cursor is on the entry at key and field.
func (f *Forest) isAt(key, field []byte) bool {
	return f.field != nil && pool.Equal(f.field, field) && pool.Equal(f.root[1:], key)
}

// seek moves the cursor to field, or to where it would be. It leaves no cursor
// if key has no entries.
func (f *Forest) seek(key, field []byte) (found bool, err error) {
	if f.pool.Untidy() {
		f.forget()
		if err := f.pool.Tidy(); err != nil {
			return false, err
		}
	}
	switch {
	case !pool.Equal(f.root[1:], key):
		f.root = append(f.root[:1], key...)
		f.forget()
	case f.field != nil && pool.Equal(f.field, field):
		return true, nil
	}
	if !f.covers(field) {
		if err := f.descend(field); err != nil || len(f.path) == 0 {
			return false, err
		}
	}
	f.field = nil
	if f.at, found = f.search(field); found {
		f.field, f.value = f.leaf.entry(f.at)
	}
	return found, nil
}

// search looks in the leaf. A large tree is often a queue, so it tries its ends first.
func (f *Forest) search(field []byte) (i int, found bool) {
	if len(f.path) > 1 {
		if n := f.leaf.count(); f.high == nil && compare(f.leaf.field(n-1), field) < 0 {
			return n, false
		}
		if f.low == nil {
			if order := compare(field, f.leaf.field(0)); order <= 0 {
				return 0, order == 0
			}
		}
	}
	return f.leaf.search(0, field)
}

func (f *Forest) covers(field []byte) bool {
	return len(f.path) > 0 &&
		(f.low == nil || compare(f.low, field) <= 0) &&
		(f.high == nil || compare(field, f.high) < 0)
}

// descend finds the path to the leaf that covers field.
func (f *Forest) descend(field []byte) error {
	var root block
	if len(f.path) > 0 {
		root = f.path[0].block
	}
	f.forget()
	f.low, f.high = nil, nil
	for number := uint64(0); ; {
		b, err := root, error(nil)
		if number != 0 || b == nil {
			b, err = f.load(number)
		}
		if b == nil {
			f.forget()
			return err
		}
		if !b.inner() {
			f.path, f.leaf = append(f.path, node{number: number, block: b}), b
			return nil
		}
		child, found := b.search(1, field)
		if !found {
			child--
		}
		f.path = append(f.path, node{number, b, child})
		least, link := b.entry(child)
		if child > 0 {
			f.low = least
		}
		if child+1 < b.count() {
			f.high = b.field(child + 1)
		}
		number = le.Uint64(link)
	}
}

// load returns a node, or nil for the root of a key that has no entries.
func (f *Forest) load(number uint64) (block, error) {
	const maxDepth = 64
	value, found, err := f.pool.Get(f.nameOf(number))
	switch b := block(value); {
	case err != nil || !found && number == 0:
		return nil, err
	case !found || len(b) < emptySize || b.count() == 0 || b.offsets() < 0 ||
		b.start(b.count()) != b.offsets() || len(f.path) > maxDepth:
		return nil, fmt.Errorf("%w: its store lost or damaged a page of key %q", engines.ErrContract, f.root[1:])
	default:
		return b, nil
	}
}

func (f *Forest) nameOf(number uint64) []byte {
	if number == 0 {
		return f.root
	}
	f.name[0] = nodeTag
	binary.BigEndian.PutUint64(f.name[1:], number)
	return f.name[:]
}
