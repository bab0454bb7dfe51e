package loadgen

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/keystress/keystress/internal/keydist"
)

// keyFunc gives the key of the event at a position, drawing from that event's random sequence.
type keyFunc func(position int64, r random) int64

func newKeyFunc(s Spec, seed *random) keyFunc {
	keys := uint64(s.Keys)
	ranks := newScatter(keys, seed)
	switch s.Dist {
	case Zipf:
		z := newZipf(keys, s.Skew)
		return func(_ int64, r random) int64 { return ranks.key(z.rank(r) - 1) }
	case Hotspot:
		h := newHotspot(s)
		return func(_ int64, r random) int64 { return ranks.key(h.rank(r)) }
	case Moving:
		h := newHotspot(s)
		period := cmp.Or(s.Period, keydist.Period)
		return func(position int64, r random) int64 {
			return ranks.key(h.rank(r) + h.shift(uint64(position/period)))
		}
	case Churn:
		return func(position int64, r random) int64 { return position/keydist.EventsPerNewKey + int64(r.below(keys)) }
	default:
		return func(_ int64, r random) int64 { return int64(r.below(keys)) }
	}
}

// hotspot draws ranks from 0, of which the first few are hot.
type hotspot struct {
	hot, cold uint64
	share     probability
}

func newHotspot(s Spec) hotspot {
	keys := uint64(s.Keys)
	hot := uint64(math.Round(cmp.Or(s.HotKeys, keydist.HotKeys) * float64(keys)))
	hot = min(max(hot, 1), keys)
	return hotspot{hot: hot, cold: keys - hot, share: probabilityOf(cmp.Or(s.HotShare, keydist.HotShare))}
}

func (h hotspot) rank(r random) uint64 {
	if h.cold == 0 || h.share.accepts(r.next()) {
		return r.below(h.hot)
	}
	return h.hot + r.below(h.cold)
}

// shift is what to add to a rank after some moves of the hot spot. Each move makes the keys after the
// hot ones hot.
func (h hotspot) shift(moves uint64) uint64 {
	high, low := bits.Mul64(moves, h.hot)
	return bits.Rem64(high, low, h.hot+h.cold)
}
