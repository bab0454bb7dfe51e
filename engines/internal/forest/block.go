package forest

import (
	"bytes"
	"encoding/binary"
)

// A block is one node of a tree: n entries in field order, then the n+1 offsets
// at which they start and end, then n with a bit that marks an inner node. An
// entry is its field's length, its field and its value.
//
// The value of an inner entry is the number of a child, and its field is the
// least that the child may hold. The first child also takes everything less.
type block []byte

const (
	lengthSize  = 2
	offsetSize  = 4
	trailerSize = 2
	innerBit    = 1 << 15
	emptySize   = offsetSize + trailerSize
)

var le = binary.LittleEndian

// entrySize is how much an entry adds to a block.
func entrySize(field []byte, valueSize int) int {
	return lengthSize + len(field) + valueSize + offsetSize
}

func (b block) trailer() uint16 { return le.Uint16(b[len(b)-trailerSize:]) }
func (b block) count() int      { return int(b.trailer() &^ innerBit) }
func (b block) inner() bool     { return b.trailer()&innerBit != 0 }

// offsets returns where the offsets begin, which is where the entries end.
func (b block) offsets() int { return len(b) - emptySize - offsetSize*b.count() }

func (b block) start(i int) int { return int(le.Uint32(b[b.offsets()+offsetSize*i:])) }

func (b block) entry(i int) (field, value []byte) {
	bounds := le.Uint64(b[b.offsets()+offsetSize*i:])
	e := b[uint32(bounds) : bounds>>32 : bounds>>32]
	split := lengthSize + int(le.Uint16(e))
	return e[lengthSize:split:split], e[split:]
}

func (b block) field(i int) []byte {
	field, _ := b.entry(i)
	return field
}

// search returns the first index from low on whose field is not less than field.
func (b block) search(low int, field []byte) (i int, found bool) {
	offsets := b[b.offsets():]
	for high := b.count(); low < high; {
		middle := int(uint(low+high) / 2)
		e := b[le.Uint32(offsets[offsetSize*middle:]):]
		switch order := compare(e[lengthSize:lengthSize+int(le.Uint16(e))], field); {
		case order < 0:
			low = middle + 1
		case order > 0:
			high = middle
		default:
			return middle, true
		}
	}
	return low, false
}

// compare is bytes.Compare, without the call where the first word decides.
func compare(a, b []byte) int {
	if len(a) >= 8 && len(b) >= 8 {
		x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b)
		if x < y {
			return -1
		}
		if x > y {
			return 1
		}
	}
	return bytes.Compare(a, b)
}

// insert makes a new entry i in b, which is the old block followed by room for
// the entry, and returns its value to be filled.
func (b block) insert(i int, field []byte, valueSize int) []byte {
	size := entrySize(field, valueSize) - offsetSize
	old := b[:len(b)-size-offsetSize]
	trailer, count, start, end := old.trailer(), old.count(), old.start(i), old.offsets()

	offsets := b[end+size:]
	copy(offsets[offsetSize*(i+1):], old[end+offsetSize*i:len(old)-trailerSize])
	copy(offsets, old[end:end+offsetSize*(i+1)])
	shift(offsets[offsetSize*(i+1):offsetSize*(count+2)], size)
	le.PutUint16(b[len(b)-trailerSize:], trailer+1)

	copy(b[start+size:], b[start:end])
	le.PutUint16(b[start:], uint16(len(field)))
	copy(b[start+lengthSize:], field)
	return b[start+size-valueSize : start+size]
}

// cut removes entries i to j-1 and returns the block's new size.
func (b block) cut(i, j int) int {
	trailer, count, start, end := b.trailer(), b.count(), b.start(i), b.offsets()
	// A queue is emptied from its front. Its entries stay where they are until
	// half of their room is free, so that each removal moves only the offsets.
	if i == 0 && j == 1 && b.start(j) < end/2 {
		copy(b[end:], b[end+offsetSize:])
		le.PutUint16(b[len(b)-offsetSize-trailerSize:], trailer-1)
		return len(b) - offsetSize
	}
	if i == 0 {
		start = 0
	}
	size := b.start(j) - start

	copy(b[start:], b[start+size:end+offsetSize*i])
	rest := b[end-size+offsetSize*i:][:offsetSize*(count-j+1)]
	copy(rest, b[end+offsetSize*j:])
	shift(rest, -size)

	newSize := len(b) - size - offsetSize*(j-i)
	le.PutUint16(b[newSize-trailerSize:], trailer-uint16(j-i))
	return newSize
}

// shift adds delta to each offset, two at a time: none overflows or goes negative.
func shift(offsets []byte, delta int) {
	both := uint64(delta) + uint64(delta)<<32
	for ; len(offsets) >= 2*offsetSize; offsets = offsets[2*offsetSize:] {
		le.PutUint64(offsets, le.Uint64(offsets)+both)
	}
	if len(offsets) > 0 {
		le.PutUint32(offsets, le.Uint32(offsets)+uint32(delta))
	}
}

// reset makes b, which is emptySize long, an empty block.
func (b block) reset(trailer uint16) {
	le.PutUint32(b, 0)
	le.PutUint16(b[offsetSize:], trailer)
}

// middle returns the index that best halves the block's bytes, leaving at least
// least entries on each side.
func (b block) middle(least int) int {
	i := least
	for i < b.count()-least && b.start(i) < (b.start(0)+b.offsets())/2 {
		i++
	}
	return i
}
