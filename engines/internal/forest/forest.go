// Package forest keeps one ordered map for each key, as B+trees whose nodes are
// records of a pool.
//
// Most maps are a single node, so finding one costs a hash lookup in memory and
// a point read on disk, with no iterator over tombstones. A huge map is cached
// and evicted node by node, and a loop over it holds one path.
package forest

import (
	"bytes"
	"fmt"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/pool"
)

// A Forest maps a key and a field to a value. It is not safe for concurrent
// use, and the bytes that it returns are valid until its next call.
//
// In the pool a root is public, under its key, and any other node is private,
// under a number.
type Forest struct {
	pool     *pool.Pool
	noteSize int
	nodes    uint64 // numbers given out so far

	// The cursor stays where the last call left it, so that a loop's next step,
	// or a write after a read, needs no search. An empty path is no cursor.
	key       []byte
	path      []node
	leaf      block  // of the path's last node; nil if the key has no entries
	low, high []byte // the leaf holds fields in [low, high); nil is unbounded
	at        int
	on        bool // whether the cursor is on entry at, rather than before it

	scratch []byte

	_ [64]byte // keeps another subtask's forest off this cache line
}

// A node is a step of the path from a root to a leaf. Its value is a note and a block.
type node struct {
	pool.Handle
	child int
}

// New returns an empty forest that has p to itself. Each tree has a note of
// noteSize bytes, for the caller's own use.
func New(p *pool.Pool, noteSize int) *Forest {
	return &Forest{pool: p, noteSize: noteSize, path: make([]node, 0, 1)}
}

func (f *Forest) block(n *node) block { return n.Value[f.noteSize:] }

// Seek moves the cursor to a key and a field, and returns the value there, or nil.
func (f *Forest) Seek(key, field []byte) (value []byte, err error) {
	if f.on && pool.Equal(f.key, key) {
		if s := f.leaf.slot(f.at); pool.Equal(f.leaf.field(s), field) {
			return f.leaf.value(s), nil
		}
	}
	if err := f.seek(key, field); !f.on {
		return nil, err
	}
	return f.leaf.value(f.leaf.slot(f.at)), nil
}

// First moves the cursor to the first entry of key. The field is nil if there is none.
func (f *Forest) First(key []byte) (field, value []byte, err error) {
	if err := f.reach(key, nil); err != nil || f.leaf == nil {
		return nil, nil, err
	}
	f.at, f.on = 0, true
	s := f.leaf.slot(0)
	return f.leaf.field(s), f.leaf.value(s), nil
}

// Next is like First for the first entry whose field is greater than after.
func (f *Forest) Next(key, after []byte) (field, value []byte, err error) {
	if !f.on || !pool.Equal(f.key, key) || !pool.Equal(f.leaf.field(f.leaf.slot(f.at)), after) {
		if err := f.seek(key, after); err != nil || f.leaf == nil {
			return nil, nil, err
		}
	}
	if f.on {
		f.at++
	}
	if f.on = f.at < f.leaf.count(); !f.on {
		if f.high == nil {
			return nil, nil, nil
		}
		f.scratch = append(f.scratch[:0], f.high...)
		if err := f.reach(key, f.scratch); err != nil || f.leaf == nil {
			return nil, nil, err
		}
		f.at, f.on = 0, true
	}
	s := f.leaf.slot(f.at)
	return f.leaf.field(s), f.leaf.value(s), nil
}

// Bare reports whether the cursor's key has no entries.
func (f *Forest) Bare() bool { return f.leaf == nil }

// Note returns the note of the cursor's tree.
func (f *Forest) Note() []byte { return f.path[0].Value[:f.noteSize] }

// Keys yields each key that has entries. Yield may read the forest.
func (f *Forest) Keys(yield func(key []byte) bool) error {
	f.forget()
	return f.pool.Keys(yield)
}

// Flush flushes the pool.
func (f *Forest) Flush() error {
	f.forget()
	return f.pool.Flush()
}

func (f *Forest) forget() { f.path, f.leaf, f.on = f.path[:0], nil, false }

// seek moves the cursor to field, or to where it would be.
func (f *Forest) seek(key, field []byte) error {
	if err := f.reach(key, field); err != nil || f.leaf == nil {
		return err
	}
	f.at, f.on = f.leaf.search(0, field)
	return nil
}

// reach moves the cursor to the leaf that covers field.
func (f *Forest) reach(key, field []byte) error {
	if f.on = false; f.pool.Untidy() {
		f.forget()
		if err := f.pool.Tidy(); err != nil {
			return err
		}
	}
	switch {
	case len(f.path) == 0 || !pool.Equal(f.key, key):
		f.key, f.path, f.leaf, f.high = pool.Set(f.key, key), f.path[:1], nil, nil
		if err := f.load(pool.Public, key); err != nil || f.leaf == nil || !f.leaf.inner() {
			return err
		}
	case len(f.path) == 1 || (f.low == nil || !before(field, f.low)) && (f.high == nil || before(field, f.high)):
		return nil
	}
	return f.descend(field)
}

func before(a, b []byte) bool {
	if x, y := prefixOf(a), prefixOf(b); x != y {
		return x < y
	}
	return bytes.Compare(a, b) < 0
}

// descend finds the path from the root to the leaf that covers field.
func (f *Forest) descend(field []byte) error {
	f.path, f.leaf, f.low, f.high = f.path[:1], f.block(&f.path[0]), nil, nil
	for b := f.leaf; b.inner(); b = f.leaf {
		child, found := b.search(1, field)
		if !found {
			child--
		}
		if child > 0 {
			f.low = b.field(b.slot(child))
		}
		if child+1 < b.count() {
			f.high = b.field(b.slot(child + 1))
		}
		f.path[len(f.path)-1].child = child
		f.path = append(f.path, node{})
		if err := f.load(pool.Private, b.value(b.slot(child))); err != nil {
			return err
		}
	}
	return nil
}

// load finds the last node of the path. Only a root may be missing.
func (f *Forest) load(space pool.Space, name []byte) error {
	const maxDepth = 64
	n := &f.path[len(f.path)-1]
	err := f.pool.Find(space, name, &n.Handle)
	if err == nil && n.Value == nil && space == pool.Public {
		return nil
	}
	if err == nil && len(n.Value) >= f.noteSize+headerSize {
		if f.leaf = f.block(n); f.leaf.count() > 0 && f.leaf.free() >= 0 && len(f.path) <= maxDepth {
			return nil
		}
	}
	if f.forget(); err != nil {
		return err
	}
	return fmt.Errorf("%w: its store lost or damaged a page of key %q", engines.ErrContract, f.key)
}
