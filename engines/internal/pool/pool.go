// Package pool is a map from bytes to bytes that the collector need not look
// into: records are appended to pointer-free slabs and found through a flat
// hash table.
//
// Space is won back a slab at a time, by moving its live records to the newest
// one. A pool with a [Backing] is a write-back cache, and evicts the same way:
// it moves only the records used since the last round, and writes out the rest.
package pool

import (
	"sync/atomic"
)

// A Budget is the memory that the pools of one backend share.
type Budget struct {
	Limit  int64
	held   atomic.Int64
	shares atomic.Int64
}

// Held returns the bytes that the pools hold now.
func (b *Budget) Held() int64 { return b.held.Load() }

// A Pool maps keys to values. It is not safe for concurrent use.
//
// Values are returned in place. They stay valid until Tidy, Flush or Keys is
// called, or their own key is resized or deleted.
type Pool struct {
	budget  *Budget
	shares  int64
	backing Backing // nil unless the pool is a cache
	stored  int64   // records in the backing; with none, a miss needs no read

	index index
	log   log
	held  int64 // as last charged to the budget

	// An operation nearly always repeats the key of the one before it.
	last    record
	lastRef ref

	untidy  bool
	scratch []byte
	writes  []Write
	hashes  []uint32
	refs    []ref
	touched byte

	_ [64]byte // keeps another subtask's pool off this cache line
}

// New returns an empty pool. Without a backing, Tidy fails once the budget as
// a whole is spent. With one, the pool keeps within its shares of the budget.
func New(budget *Budget, shares int64, backing Backing) *Pool {
	budget.shares.Add(shares)
	return &Pool{budget: budget, shares: shares, backing: backing, index: newIndex()}
}

// Get returns the value of key.
func (p *Pool) Get(key []byte) (value []byte, found bool, err error) {
	r := p.last
	if r == nil || !Equal(r.key(), key) {
		r = p.lookUp(key)
	}
	if r == nil {
		if p.stored == 0 {
			return nil, false, nil
		}
		if r, err = p.load(key); err != nil {
			return nil, false, err
		}
	}
	return r.value(), !r.is(absent), nil
}

// Resize makes the value of key size bytes long, keeping what fits of the old
// one, and returns it to be written. A key that may be in the backing must have
// been read with Get since the last Tidy.
func (p *Pool) Resize(key []byte, size int) []byte {
	r := p.find(key)
	switch {
	case r == nil:
		r = p.insert(key, size, 0)
	case p.log.isFrozen(p.lastRef):
		r = p.relocate(r, p.lastRef, size, min(r.room(), headroom(size)))
	case r.size() != size && !r.resize(size):
		r = p.relocate(r, p.lastRef, size, headroom(size))
	}
	r.set(dirty)
	r.unset(absent)
	return r.value()
}

// Edit readies the value that Get has just found to be changed in place, and
// reports whether it can be. If not, that takes a Resize.
func (p *Pool) Edit() bool {
	if p.log.isFrozen(p.lastRef) {
		return false
	}
	p.last.set(dirty)
	return true
}

// headroom lets a growing value move a logarithmic number of times.
func headroom(size int) int { return min(size/2, 2048) }

// Delete removes key, under the same condition as Resize.
func (p *Pool) Delete(key []byte) {
	r := p.find(key)
	switch {
	case r == nil:
	case r.is(inBacking):
		p.Resize(key, 0)
		p.last.set(absent)
	default:
		p.drop(r, p.lastRef)
	}
}

func (p *Pool) find(key []byte) record {
	if p.last != nil && Equal(p.last.key(), key) {
		return p.last
	}
	return p.lookUp(key)
}

func (p *Pool) lookUp(key []byte) record {
	hash := hashKey(key)
	for i := p.index.home(hash); ; i = p.index.next(i) {
		s := p.index.slots[i]
		if s == 0 {
			return nil
		}
		if s.hash() != hash {
			continue
		}
		if r := p.log.at(s.ref()); Equal(r.key(), key) {
			if p.backing != nil {
				r.set(used)
			}
			p.last, p.lastRef = r, s.ref()
			return r
		}
	}
}

func (p *Pool) insert(key []byte, size int, marks flags) record {
	r := p.allocate(key, size, 0, marks)
	p.index.insert(hashKey(key), p.lastRef)
	p.charge()
	return r
}

func (p *Pool) relocate(old record, from ref, size, room int) record {
	r := p.allocate(old.key(), size, room, old.flags())
	copy(r.value(), old.value())
	p.index.replace(hashKey(old.key()), from, p.lastRef)
	p.release(old, from)
	return r
}

func (p *Pool) allocate(key []byte, size, room int, marks flags) record {
	p.last, p.lastRef = p.log.append(key, size, room, marks)
	return p.last
}

func (p *Pool) drop(r record, at ref) {
	p.index.remove(hashKey(r.key()), at)
	p.last = nil
	p.release(r, at)
}

func (p *Pool) release(r record, at ref) {
	p.log.release(r, at)
	p.untidy = p.untidy || p.log.wasteful()
	p.charge()
}

// charge brings the budget up to date. That is rare: memory comes in slabs.
func (p *Pool) charge() {
	if held := p.log.held + p.index.bytes(); held != p.held {
		p.budget.held.Add(held - p.held)
		p.held, p.untidy = held, true
	}
}
