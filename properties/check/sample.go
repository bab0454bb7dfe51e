package check

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/properties/internal/model"
)

// A sample is the keys whose hash is at most a threshold. It only ever shrinks,
// so a key that is in it has been followed from its first event.
type sample struct {
	threshold uint64
	charged   int64 // the model's bytes, as the checker's total has them
}

var everyKey = sample{threshold: math.MaxUint64}

// The seed keeps the sample independent of any backend's hashing.
const sampleSeed = 0x6b657973

func (s *sample) has(key []byte) bool {
	return s.threshold == math.MaxUint64 || xxh3.HashSeed(key, sampleSeed) <= s.threshold
}

func (s *sample) share() float64 { return float64(s.threshold) / math.MaxUint64 }

// keepWithinMemory shrinks the sample if all models together are too large and
// this one is no smaller than the mean.
func (s *subtask) keepWithinMemory() {
	own := s.model.Bytes()
	// Small changes are not worth a write to memory that all subtasks share.
	if change := own - s.sample.charged; max(change, -change) < s.options.Memory/int64(64*len(s.subtasks)) {
		return
	}
	total := s.bytes.Add(own - s.sample.charged)
	s.sample.charged = own
	if total > s.options.Memory && own >= total/int64(len(s.subtasks)) {
		s.sample.threshold -= s.sample.threshold / 3
		s.model.MoveKeys(func(key string) *model.Model {
			if s.sample.has([]byte(key)) {
				return s.model
			}
			return nil
		})
	}
}
