package script

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/keystress/keystress/engines/keyed"
)

// codec returns how the state's numbers are stored. Zero always takes no bytes at all.
func (s State) codec() keyed.Codec[int64] {
	if s.Size > 0 {
		return sizedNumbers{s.Size, padding(s.Pad)}
	}
	return numbers{padding(s.Pad)}
}

// longest returns the most bytes that a stored number has.
func (s State) longest() int { return max(s.Size, binary.MaxVarintLen64) + s.Pad }

// A padding is the most bytes that are added to a value.
type padding int

func (p padding) of(v int64) int { return int(uint64(v) * 2654435761 % uint64(p+1)) }

// Schema spares a restore from decoding every value, so that it is the checker that
// finds one which a checkpoint has garbled.
func (padding) Schema() string { return "case-numbers" }

var errNoValue = errors.New("the bytes are not a value of this case")

// numbers stores a varint, and then its padding.
type numbers struct{ padding }

// The two lone bytes that are no such value, and that a store may take for a mark of its own.
const (
	lowestNumber  = "\x00"
	highestNumber = "\xff"
)

func (n numbers) Append(dst []byte, v int64) ([]byte, error) {
	switch v {
	case 0:
		return dst, nil
	case math.MinInt64:
		return append(dst, lowestNumber...), nil
	case math.MaxInt64:
		return append(dst, highestNumber...), nil
	}
	return appendNoise(binary.AppendVarint(dst, v), n.of(v), v), nil
}

func (n numbers) Decode(data []byte) (int64, error) {
	switch string(data) {
	case lowestNumber:
		return math.MinInt64, nil
	case highestNumber:
		return math.MaxInt64, nil
	}
	v, size := binary.Varint(data)
	if len(data) > 0 && (size <= 0 || v == 0 || len(data) != size+n.of(v)) {
		return 0, errNoValue
	}
	return v, nil
}

// MinSize is the least Size of a state that has one.
const MinSize = 8

// sizedNumbers stores filler, and then the number. Half of the values are filled with one
// byte, so that they compress well, and that two of them may differ only near the end.
type sizedNumbers struct {
	size int
	padding
}

func (n sizedNumbers) Append(dst []byte, v int64) ([]byte, error) {
	switch filler := n.size + n.of(v) - MinSize; {
	case v == 0:
		return dst, nil
	case v&1 == 0:
		dst = appendNoise(dst, filler, v)
	case v&2 == 0:
		dst = append(dst, make([]byte, filler)...)
	default:
		dst = append(dst, bytes.Repeat([]byte{0xff}, filler)...)
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(v)), nil
}

func (n sizedNumbers) Decode(data []byte) (v int64, _ error) {
	if len(data) >= MinSize {
		v = int64(binary.LittleEndian.Uint64(data[len(data)-MinSize:]))
	}
	if len(data) > 0 && (v == 0 || len(data) != n.size+n.of(v)) {
		return 0, errNoValue
	}
	return v, nil
}

// appendNoise appends n bytes that follow from a seed. They have no period, which would
// hide a store that mixes up the parts of a long value.
func appendNoise(dst []byte, n int, seed int64) []byte {
	const golden = 0x9e3779b97f4a7c15
	end := len(dst) + n
	dst = slices.Grow(dst, n+8)
	step := uint64(seed)*golden<<1 | 1
	for word := step; len(dst) < end; word += step {
		dst = binary.LittleEndian.AppendUint64(dst, word^word>>32)
	}
	return dst[:end]
}
