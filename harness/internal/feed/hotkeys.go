package feed

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// A keySample finds the hottest keys at almost no cost for each event. It keeps
// the key of every event at first; each time it is full it drops half of them,
// and from then on takes half as many.
type keySample[K loadgen.Key] struct {
	random *rand.Rand
	keys   []K
	bytes  int
	stride int
	skip   int
}

const (
	maxSampledKeys  = 1 << 17
	maxSampledBytes = 8 << 20
	hotKeysReported = 100
)

func newKeySample[K loadgen.Key]() keySample[K] {
	return keySample[K]{random: rand.New(rand.NewPCG(1, 1)), stride: 1}
}

func (s *keySample[K]) add(events []loadgen.Event[K]) {
	// The strides vary, so that they cannot fall in step with a periodic trace.
	for ; s.skip < len(events); s.skip += 1 + s.random.IntN(2*s.stride-1) {
		key := events[s.skip].Key
		if text, ok := any(&key).(*string); ok {
			*text = strings.Clone(*text)
			s.bytes += len(*text)
		}
		s.keys = append(s.keys, key)
		if len(s.keys) > maxSampledKeys || s.bytes > maxSampledBytes {
			s.keys = slices.DeleteFunc(s.keys, func(K) bool { return s.random.IntN(2) == 0 })
			s.stride *= 2
			s.bytes /= 2
		}
	}
	s.skip -= len(events)
}

func (s *keySample[K]) hottest() (hot []reports.HotKey, sampled bool) {
	counts := map[K]int{}
	for _, key := range s.keys {
		counts[key]++
	}
	sampled = s.stride > 1
	if sampled {
		const moreThanChance = 16
		maps.DeleteFunc(counts, func(_ K, n int) bool { return n < moreThanChance })
	}
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	for _, key := range keys[:min(len(keys), hotKeysReported)] {
		text := display.Bare(fmt.Sprint(key))
		hot = append(hot, reports.HotKey{Key: text, Share: float64(counts[key]) / float64(len(s.keys))})
	}
	return hot, sampled
}
