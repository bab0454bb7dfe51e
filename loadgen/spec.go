package loadgen

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/keystress/keystress/internal/keydist"
	"github.com/keystress/keystress/loadgen/internal/limits"
)

// Dist names a distribution of keys.
type Dist string

// The distributions. All but Churn draw keys from 0 to Keys-1.
const (
	// Zipf gives the key of rank r a share in proportion to 1/r^Skew.
	Zipf Dist = "zipf"
	// Uniform gives all keys the same share.
	Uniform Dist = "uniform"
	// Hotspot gives HotShare of the events to HotKeys of the keys.
	Hotspot Dist = "hotspot"
	// Moving is Hotspot with other hot keys every Period events.
	Moving Dist = "moving"
	// Churn draws uniformly from a window of Keys consecutive keys. Every
	// fourth event, a new key enters it and the oldest leaves for good.
	Churn Dist = "churn"
)

const (
	maxKeys = 1 << 62 // leaves Churn room to slide for as long as time fits an int64
	maxSkew = 3
)

// Spec describes a generated stream. Event i, from 0, has time i and a value
// from 1 to 1,000.
type Spec struct {
	Dist   Dist
	Keys   int64   // how many keys there are; for Churn, how many at once
	Skew   float64 // the exponent of Zipf, from 0 to 3
	Seed   uint64
	Fields int64 // fields are uniform from 0 to Fields-1; 0 makes the field the key
	// KeySize is the length of string keys, which are the int64 keys in
	// decimal, padded with leading zeros. 0 means no padding.
	KeySize int
	Events  int64 // 0 means endless

	HotKeys  float64 // Hotspot and Moving: the share of keys that are hot; 0 means 0.01
	HotShare float64 // Hotspot and Moving: the share of events that they get; 0 means 0.9
	Period   int64   // Moving: the events between moves; 0 means 100,000
}

// Validate reports the first setting that is out of range.
func (s Spec) Validate() error {
	switch {
	case !slices.Contains([]Dist{Zipf, Uniform, Hotspot, Moving, Churn}, s.Dist):
		return fmt.Errorf("--dist must be zipf, uniform, hotspot, moving or churn, not %.40q", s.Dist)
	case s.Keys < 1 || s.Keys > maxKeys:
		return fmt.Errorf("--keys must be from 1 to 2^62, not %d", s.Keys)
	case !within(s.Skew, maxSkew):
		return fmt.Errorf("--skew must be from 0 to %d, not %g", maxSkew, s.Skew)
	case s.Fields < 0:
		return fmt.Errorf("--fields must be 0 or more, not %d", s.Fields)
	case s.Events < 0:
		return fmt.Errorf("--events must be 0 or more, not %d", s.Events)
	case !within(s.HotKeys, 1):
		return fmt.Errorf("--hot-keys must be a share from 0 to 1, not %g", s.HotKeys)
	case !within(s.HotShare, 1):
		return fmt.Errorf("--hot-share must be a share from 0 to 1, not %g", s.HotShare)
	case s.Period < 0:
		return fmt.Errorf("--period must be 0 or more, not %d", s.Period)
	case s.KeySize < 0 || s.KeySize > limits.KeySize:
		return fmt.Errorf("--key-size must be from 0 to %d, not %d", limits.KeySize, s.KeySize)
	case s.KeySize > 0 && s.KeySize < s.keyDigits():
		return fmt.Errorf("--key-size %d is too small to tell the keys apart: use at least %d",
			s.KeySize, s.keyDigits())
	}
	return nil
}

// within reports whether x is from 0 to limit, which NaN is not.
func within(x, limit float64) bool { return x >= 0 && x <= limit }

// end is the position after the last event.
func (s Spec) end() int64 { return cmp.Or(s.Events, math.MaxInt64) }

// keyDigits is the length in decimal of the largest key.
func (s Spec) keyDigits() int {
	largest := s.Keys - 1
	if s.Dist == Churn {
		largest += (s.end() - 1) / keydist.EventsPerNewKey
	}
	return digits(largest)
}

func digits(n int64) int { return len(strconv.FormatInt(n, 10)) }
