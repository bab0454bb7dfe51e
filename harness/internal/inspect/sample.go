package inspect

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/display"
)

// sampleSlots holds 262,144 keys. Past that, estimates have a standard error of 0.3%.
const sampleSlots = 1 << 19

// A sample follows every event of the keys whose hash is low enough. It starts with all keys,
// and lets go of half whenever it is full, so it is always a uniform sample of the distinct keys.
type sample struct {
	slots    []counter // a hash table with linear probing, at most half full
	size     int
	halvings int
	names    []namedKey // of all keys, while all are followed
}

func newSample(slots int) *sample { return &sample{slots: make([]counter, slots)} }

// weight is how many keys one in the sample stands for.
func (s *sample) weight() int64 { return 1 << s.halvings }

func (s *sample) takes(hash uint64) bool { return hash <= math.MaxUint64>>s.halvings }

// add counts an event of a key that the sample takes, and returns the key's counter as it was.
func (s *sample) add(hash uint64, key string, clock int64) counter {
	slot := s.find(hash)
	before := *slot
	*slot = counter{hash, before.count + 1, clock}
	if before.count > 0 {
		return before
	}
	s.size++
	if s.halvings == 0 {
		s.names = append(s.names, namedKey{*slot, nameOf(key)})
	}
	return before
}

func (s *sample) isFull() bool { return s.size > len(s.slots)/2 }

// prefetch loads the slots of the keys that it takes.
func (s *sample) prefetch(hashes []uint64) (sum int64) {
	mask := uint64(len(s.slots) - 1)
	for _, hash := range hashes {
		sum += s.slots[(hash&mask)*uint64(bit(s.takes(hash)))].count
	}
	return sum
}

// nameOf returns a key itself or, if it is too long to keep, the way to show it. That is
// padded to more than maxName, by which [showName] tells the two apart.
func nameOf(key string) string {
	if len(key) <= maxName {
		return strings.Clone(key)
	}
	return fmt.Sprintf("%-*s", maxName+1, display.Quote(key))
}

func showName(name string) string {
	if len(name) > maxName {
		return strings.TrimRight(name, " ")
	}
	return display.Bare(name)
}

func (s *sample) find(hash uint64) *counter {
	mask := uint64(len(s.slots) - 1)
	i := hash & mask
	for s.slots[i].count > 0 && s.slots[i].hash != hash {
		i = (i + 1) & mask
	}
	return &s.slots[i]
}

func (s *sample) halve() {
	s.halvings++
	s.names = nil
	kept := slices.AppendSeq(make([]counter, 0, s.size), s.all())
	kept = slices.DeleteFunc(kept, func(c counter) bool { return !s.takes(c.hash) })
	clear(s.slots)
	for _, c := range kept {
		*s.find(c.hash) = c
	}
	s.size = len(kept)
}

func (s *sample) all() iter.Seq[counter] {
	return func(yield func(counter) bool) {
		for _, c := range s.slots {
			if c.count > 0 && !yield(c) {
				return
			}
		}
	}
}

// named returns all keys, if the sample still has all.
func (s *sample) named() []namedKey {
	for i, key := range s.names {
		s.names[i].counter = *s.find(key.hash)
	}
	return s.names
}
