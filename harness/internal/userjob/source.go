package userjob

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/stream"
	"github.com/keystress/keystress/loadgen"
)

// A source makes a record for each event of a load. Each depends only on the seed, its
// position and its event, so that a run can be resumed anywhere.
type source[In, K, Out any] struct {
	job    *job[In, K, Out]
	layout layout
	Load
	wallClock bool

	events   keyed.Source[loadgen.Event[string]]
	read     []loadgen.Event[string]
	position int64
	state    rand.PCG
	random   *rand.Rand
}

func newSource[In, K, Out any](j *job[In, K, Out], l layout, frame Frame, load Load) *source[In, K, Out] {
	s := &source[In, K, Out]{job: j, layout: l, Load: load, wallClock: frame.Time == nil, events: frame.Source}
	s.random = rand.New(&s.state)
	return s
}

func (s *source[In, K, Out]) Skip(ctx context.Context, records int64) error {
	s.position = records
	return stream.Skip(ctx, s.events, records)
}

func (s *source[In, K, Out]) Read(ctx context.Context, records []record[In]) (int, error) {
	s.read = slices.Grow(s.read[:0], len(records))[:len(records)]
	n, err := s.events.Read(ctx, s.read)
	now := time.Now().UnixMilli()
	for i, e := range s.read[:n] {
		if s.wallClock {
			e.Time = now
		}
		s.seedRecord()
		records[i] = record[In]{s.job.generate(s.random, int(s.position)), e.Time}
		s.place(&records[i], e.Key)
		s.position++
	}
	return n, err
}

// seedRecord starts the random numbers of the next record. Seeds that lie close together
// would give records that are alike, so the position is hashed.
func (s *source[In, K, Out]) seedRecord() {
	var position [8]byte
	binary.LittleEndian.PutUint64(position[:], uint64(s.position))
	hash := xxh3.Hash128Seed(position[:], s.Seed)
	s.state.Seed(hash.Hi, hash.Lo)
}

// place gives a record a key and, unless it keeps the generator's, the time that it has beside it.
func (s *source[In, K, Out]) place(r *record[In], key string) {
	timeOf := s.job.Time
	if timeOf != nil && !s.Retime {
		r.time = timeOf(r.value)
	}
	if s.job.place != nil {
		r.value = s.job.place(r.value, key, r.time)
	} else {
		s.setFields(r, key)
	}
	if timeOf != nil {
		r.time = timeOf(r.value) // which may be in whole seconds
	}
}

func (s *source[In, K, Out]) setFields(r *record[In], key string) {
	value := reflect.ValueOf(&r.value).Elem()
	s.layout.keys.edit(value, func(leaf reflect.Value, _ time.Duration) { setKey(leaf, key) })
	if s.Retime && s.job.Time != nil {
		millis := r.time - s.job.Time(r.value)
		s.layout.times.edit(value, func(leaf reflect.Value, unit time.Duration) { shift(leaf, unit, millis) })
	}
}
