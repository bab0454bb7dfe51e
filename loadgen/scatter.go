package loadgen

import "math/bits"

// scatter maps ranks one-to-one to keys: (offset + rank*stride) mod keys.
// Otherwise the hot keys would be neighbours, and an ordered store would serve
// them all from one block. A stride of keys over the golden ratio spreads any
// run of ranks evenly.
type scatter struct{ keys, stride, offset uint64 }

func newScatter(keys uint64, r *random) scatter {
	stride, _ := bits.Mul64(keys, golden)
	for gcd(stride, keys) != 1 {
		stride++
	}
	return scatter{keys: keys, stride: stride, offset: r.below(keys)}
}

// key wraps ranks past the last key around to the first.
func (s scatter) key(rank uint64) int64 {
	high, low := bits.Mul64(rank, s.stride)
	low, carry := bits.Add64(low, s.offset, 0)
	_, key := bits.Div64(high+carry, low, s.keys)
	return int64(key)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
