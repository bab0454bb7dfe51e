package pool

import "encoding/binary"

// A record is a view that starts at a header, which a key, a value and spare
// room follow. The header packs, from its low end: the flags in 4 bits, the
// value's size in 28, the key's in 16 and the room in 16.
type record []byte

const (
	headerSize = 8
	alignment  = 8
	maxRoom    = 1<<16 - alignment
)

type flags byte

const (
	dirty     flags = 1 << iota // differs from the backing
	used                        // found since it was last considered for eviction
	absent                      // stands for a key that has no value
	inBacking                   // the backing holds some value for the key

	// A released record needs no flag of its own: nothing else is absent and
	// dirty without being in the backing.
	released = absent | dirty
	allFlags = dirty | used | absent | inBacking
)

func footprint(keySize, size, room int) int {
	return (headerSize + keySize + size + room + alignment - 1) &^ (alignment - 1)
}

func (r record) header() uint64 { return binary.LittleEndian.Uint64(r) }

func (r record) setHeader(marks flags, keySize, size, room int) {
	binary.LittleEndian.PutUint64(r, uint64(marks)|uint64(size)<<4|uint64(keySize)<<32|uint64(room)<<48)
}

func (r record) flags() flags     { return flags(r[0]) & allFlags }
func (r record) is(f flags) bool  { return flags(r[0])&f != 0 }
func (r record) set(f flags)      { r[0] |= byte(f) }
func (r record) unset(f flags)    { r[0] &^= byte(f) }
func (r record) isReleased() bool { return r.flags() == released }

func (r record) size() int      { return int(uint32(r.header()) >> 4) }
func (r record) keySize() int   { return int(uint16(r.header() >> 32)) }
func (r record) room() int      { return int(r.header() >> 48) }
func (r record) footprint() int { return footprint(r.keySize(), r.size(), r.room()) }

func (r record) key() []byte { return r[headerSize : headerSize+r.keySize()] }

func (r record) value() []byte {
	start := headerSize + r.keySize()
	end := start + r.size()
	return r[start:end:end]
}

// resize changes the value's size in place, unless it does not fit or would
// leave the record mostly empty.
func (r record) resize(size int) bool {
	room := r.footprint() - headerSize - r.keySize() - size
	if room < 0 || room > min(3*size+64, maxRoom) {
		return false
	}
	r.setHeader(r.flags(), r.keySize(), size, room)
	return true
}

// Equal is bytes.Equal, without the call for keys and fields of one word.
func Equal(a, b []byte) bool {
	if len(a) == 8 && len(b) == 8 {
		return [8]byte(a) == [8]byte(b)
	}
	return string(a) == string(b)
}
