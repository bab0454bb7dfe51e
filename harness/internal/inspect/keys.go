package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/loadgen"
)

const (
	// maxName is the most bytes of a key that are kept to show it by.
	maxName         = 200
	hotKeysReported = 100
	// hotEnough is the count from which the hot table speaks for a key. Left to the
	// sample, one hot key would swing every estimate by being in it or not.
	hotEnough = 64
)

// A counter follows one key, which it knows by a hash of 64 bits.
type counter struct {
	hash  uint64
	count int64 // 0 in a free slot
	last  int64 // the clock at its latest event
}

// keyStats follows the keys of a trace. Once they are too many, hot keys are still counted one
// by one, and the rest through a sample.
type keyStats struct {
	sample *sample
	hot    *hotTable // nil while the sample has every key
	gaps   *gaps
	groups []int64 // the events of each key group

	events, bytes int64
	start, clock  int64
	hashes        []uint64
	prefetched    int64 // keeps the compiler from dropping the loads
}

func newKeyStats(keyGroups int, ttl, start int64) *keyStats {
	return &keyStats{
		sample: newSample(sampleSlots), gaps: newGaps(ttl), groups: make([]int64, keyGroups),
		start: start, clock: start,
	}
}

func (s *keyStats) add(events []loadgen.Event[string]) {
	const fitsInCache = 128
	for batch := range slices.Chunk(events, fitsInCache) {
		s.addBatch(batch)
	}
}

func (s *keyStats) addBatch(events []loadgen.Event[string]) {
	s.hashes = s.hashes[:0]
	for i := range events {
		key := events[i].Key
		s.hashes = append(s.hashes, xxh3.HashString(key))
		s.groups[keygroup.Of(keyed.HashString(key), len(s.groups))]++
		s.bytes += int64(len(key))
	}
	s.events += int64(len(events))
	// In loops as tight as these, cache misses overlap.
	s.prefetched = s.sample.prefetch(s.hashes)
	if s.hot != nil {
		s.prefetched += s.hot.prefetch(s.hashes)
	}
	for i, hash := range s.hashes {
		s.clock = max(s.clock, events[i].Time)
		s.count(hash, events[i].Key)
	}
}

func (s *keyStats) count(hash uint64, key string) {
	var hot, sampled counter
	if s.hot != nil {
		hot = s.hot.add(hash, key, s.clock)
	}
	if s.sample.takes(hash) {
		sampled = s.sample.add(hash, key, s.clock)
	}
	switch {
	case hot.count >= hotEnough:
		s.gaps.add(uint64(s.clock-hot.last), 1)
	case sampled.count > 0:
		s.gaps.add(uint64(s.clock-sampled.last), s.sample.weight())
	case s.sample.isFull():
		if s.hot == nil {
			s.hot = newHotTable(s.sample.named())
		}
		s.sample.halve()
	}
}

func (s *keyStats) report() *figures.Keys {
	hottest, spectrum := s.census()
	k := &figures.Keys{
		Distinct: min(int64(s.sample.size)*s.sample.weight(), s.events), Estimated: s.hot != nil,
		MeanBytes: float64(s.bytes) / float64(s.events),
		Gaps:      s.gaps.percentiles(), Live: s.gaps.live(s.sample, s.start, s.clock), Balance: s.balance(),
	}
	for _, key := range hottest[:min(len(hottest), hotKeysReported)] {
		k.Hottest = append(k.Hottest, figures.HotKey{
			Key: showName(key.name), Events: key.count, Share: float64(key.count) / float64(s.events),
		})
	}
	fitted := fitZipf(spectrum)
	k.Skew = math.Round(fitted.skew*1000) / 1000
	k.FittedKeys = k.Distinct
	if fitted.keys > 1.01*float64(k.Distinct) {
		k.FittedKeys = int64(threeDigits(fitted.keys))
	}
	k.Ranks = spectrum.ranks(fitted)
	return k
}

// A namedKey is a key that can be shown.
type namedKey struct {
	counter
	name string
}

func hotterFirst(a, b namedKey) int {
	if a.count != b.count {
		return cmp.Compare(b.count, a.count)
	}
	return cmp.Compare(a.name, b.name)
}

// census returns the hottest keys in order, and how many keys have each count.
func (s *keyStats) census() ([]namedKey, spectrum) {
	// Further down, the hot table's counts miss too much of the time before it had the key.
	const trusted = 4096
	var hottest []namedKey
	if s.hot == nil {
		hottest = s.sample.named()
	} else {
		hottest = s.hot.named()
	}
	slices.SortFunc(hottest, hotterFirst)

	keys := map[int64]float64{}
	isHot := map[uint64]bool{}
	coldEvents := s.events
	for _, key := range hottest[:min(len(hottest), trusted)] {
		if key.count >= hotEnough {
			keys[key.count]++
			isHot[key.hash] = true
			coldEvents -= key.count
		}
	}
	cold := map[int64]float64{}
	var sampledEvents int64
	for c := range s.sample.all() {
		if !isHot[c.hash] {
			cold[c.count]++
			sampledEvents += c.count
		}
	}
	// Scaled to the events that are known to be cold, the sample keeps the share of repeats
	// that it has seen. That is all that the fit has to go by where most keys come once.
	for count, n := range cold {
		keys[count] += n * float64(coldEvents) / float64(sampledEvents)
	}
	return hottest, newSpectrum(keys)
}

func (s *keyStats) balance() []figures.Balance {
	var all []figures.Balance
	for parallelism := 2; parallelism <= min(len(s.groups), 1024); parallelism *= 2 {
		share := float64(slices.Max(s.subtaskEvents(parallelism))) / float64(s.events)
		all = append(all, figures.Balance{Parallelism: parallelism, BusiestShare: share})
	}
	return all
}

func (s *keyStats) subtaskEvents(parallelism int) []int64 {
	subtasks := make([]int64, parallelism)
	for group, events := range s.groups {
		subtasks[keygroup.Owner(group, len(s.groups), parallelism)] += events
	}
	return subtasks
}
