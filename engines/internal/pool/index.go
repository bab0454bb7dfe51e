package pool

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// An index is a hash table of references, with linear probing. Each slot keeps
// its key's hash, so growing and removing never have to visit the records.
type index struct {
	slots []slot
	shift uint
	count int
}

// A slot is a hash above a reference, or zero if it is free.
type slot uint64

const minSlots = 8

// hashKey is never zero. A key of one word, the usual kind, takes one multiplication.
func hashKey(key []byte) uint32 {
	if len(key) != 8 {
		return uint32(xxh3.Hash(key)) | 1
	}
	word := binary.LittleEndian.Uint64(key)
	high, low := bits.Mul64(word^0xa0761d6478bd642f, bits.RotateLeft64(word, 32)^0xe7037ed1a0b428db)
	return uint32((high^low)*0x9e3779b97f4a7c15>>32) | 1
}

func newSlot(hash uint32, at ref) slot { return slot(hash)<<32 | slot(at) }
func (s slot) hash() uint32            { return uint32(s >> 32) }
func (s slot) ref() ref                { return ref(s) }

func newIndex() index {
	var x index
	x.rebuild(minSlots)
	return x
}

func (x *index) home(hash uint32) int { return int(hash >> (x.shift & 31)) }
func (x *index) next(i int) int       { return (i + 1) & (len(x.slots) - 1) }
func (x *index) bytes() int64         { return 8 * int64(len(x.slots)) }

// position returns where s is, looking from the home of hash.
func (x *index) position(hash uint32, s slot) int {
	i := x.home(hash)
	for x.slots[i] != s {
		i = x.next(i)
	}
	return i
}

func (x *index) insert(hash uint32, at ref) {
	if x.count++; 4*x.count > 3*len(x.slots) {
		x.rebuild(2 * len(x.slots))
	}
	x.slots[x.position(hash, 0)] = newSlot(hash, at)
}

func (x *index) replace(hash uint32, from, to ref) {
	x.slots[x.position(hash, newSlot(hash, from))] = newSlot(hash, to)
}

// remove closes the gap that it leaves, so that churn builds up no tombstones.
func (x *index) remove(hash uint32, at ref) {
	mask := len(x.slots) - 1
	gap := x.position(hash, newSlot(hash, at))
	for i := x.next(gap); x.slots[i] != 0; i = x.next(i) {
		if (i-x.home(x.slots[i].hash()))&mask >= (i-gap)&mask {
			x.slots[gap], gap = x.slots[i], i
		}
	}
	x.slots[gap] = 0
	if x.count--; 8*x.count < len(x.slots) && len(x.slots) > minSlots {
		x.rebuild(len(x.slots) / 2)
	}
}

func (x *index) rebuild(size int) {
	old := x.slots
	x.slots = make([]slot, size)
	x.shift = uint(32 - bits.TrailingZeros(uint(size)))
	for _, s := range old {
		if s != 0 {
			x.slots[x.position(s.hash(), 0)] = s
		}
	}
}
