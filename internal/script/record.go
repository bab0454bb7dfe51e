package script

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
)

// A Series makes keys or fields out of a prefix and a number.
type Series struct {
	// From is the first number, and Stride what is added for each next one. Zero means 1.
	From   int `json:"from,omitempty"`
	Stride int `json:"stride,omitempty"`
	// Scatter spells a number as 8 bytes that look random, and not as 7 digits.
	Scatter bool `json:"scatter,omitempty"`
}

// maxNumber is the highest that has seven digits.
const maxNumber = 9_999_999

func (s Series) number(i int) int { return s.From + i*cmp.Or(s.Stride, 1) }

// Name returns the key or field with index i, from 0.
func (s Series) Name(prefix string, i int) string {
	n := uint64(s.number(i))
	var suffix [8]byte
	if s.Scatter {
		// The output function of SplitMix64, which gives no result twice.
		n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
		n = (n ^ n>>27) * 0x94d049bb133111eb
		binary.BigEndian.PutUint64(suffix[:], n^n>>31)
		return prefix + string(suffix[:])
	}
	for digit := 6; digit >= 0; digit-- {
		suffix[digit] = '0' + byte(n%10)
		n /= 10
	}
	return prefix + string(suffix[:7])
}

// Keys are those of a step that is many records. The step's Key is their prefix.
type Keys struct {
	Count int `json:"count"`
	Series
	// Spread spaces the records evenly over the time until the next step.
	Spread bool `json:"spread,omitempty"`
}

// A Record is number N, from 0, of the step with an index.
type Record struct{ Step, N int }

func (s *Step) records() int { return max(s.Keys.Count, 1) }

// Records yields the records of the steps from one index up to another.
func (c *Case) Records(from, to int) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for r := (Record{Step: from}); r.Step < to && yield(r); {
			r = c.after(r)
		}
	}
}

func (c *Case) after(r Record) Record {
	if r.N+1 < c.Steps[r.Step].records() {
		return Record{r.Step, r.N + 1}
	}
	return Record{Step: r.Step + 1}
}

// Position counts the records before the step with an index.
func (c *Case) Position(step int) (records int64) {
	for i := range step {
		records += int64(c.Steps[i].records())
	}
	return records
}

// RecordAt returns the record that has so many before it.
func (c *Case) RecordAt(position int64) Record {
	r := Record{N: int(position)}
	for r.Step < len(c.Steps) && r.N >= c.Steps[r.Step].records() {
		r = Record{r.Step + 1, r.N - c.Steps[r.Step].records()}
	}
	return r
}

// Key returns a record's key.
func (c *Case) Key(r Record) string {
	step := &c.Steps[r.Step]
	if step.Keys.Count == 0 {
		return step.Key
	}
	return step.Keys.Name(step.Key, r.N)
}

// At returns a record's time.
func (c *Case) At(r Record) int64 {
	step := &c.Steps[r.Step]
	if !step.Keys.Spread || r.Step+1 == len(c.Steps) {
		return step.At
	}
	high, low := bits.Mul64(uint64(c.Steps[r.Step+1].At-step.At), uint64(r.N))
	later, _ := bits.Div64(high, low, uint64(step.records()))
	return step.At + int64(later)
}
