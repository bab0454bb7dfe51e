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
	// stored counts the keys that the last audit met, and followed those in the sample.
	stored, followed int64
}

var everyKey = sample{threshold: math.MaxUint64}

// The seed keeps the sample independent of any backend's hashing.
const sampleSeed = 0x6b657973

func (s *sample) has(key []byte) bool {
	return s.threshold == math.MaxUint64 || xxh3.HashSeed(key, sampleSeed) <= s.threshold
}

func (s *sample) share() float64 { return float64(s.threshold) / math.MaxUint64 }

// audited is has for an audit, which asks once for each stored key.
func (s *sample) audited(key []byte) bool {
	has := s.has(key)
	if s.stored++; has {
		s.followed++
	}
	return has
}

// keyShare counts stored keys where it can, since the sample's share of all
// possible keys says little if there are few: it may have lost the only one.
func (c *Checker) keyShare() float64 {
	var stored, followed int64
	least := 1.0
	for _, s := range c.subtasks {
		if s.model != nil {
			stored, followed, least = stored+s.sample.stored, followed+s.sample.followed, min(least, s.sample.share())
		}
	}
	if least == 1 || stored == 0 || stored == followed {
		return least
	}
	return float64(followed) / float64(stored)
}

// keepWithinMemory shrinks the sample if all models together are too large and
// this one is no smaller than the mean.
func (s *subtask) keepWithinMemory() {
	own := s.model.Bytes()
	total := s.bytes.Add(own - s.sample.charged)
	s.sample.charged = own
	if total > s.options.Memory && own >= total/int64(len(s.subtasks)) {
		s.sample.threshold -= s.sample.threshold / 3
		s.model.MoveKeys(func(key []byte) *model.Model {
			if s.sample.has(key) {
				return s.model
			}
			return nil
		})
	}
}
