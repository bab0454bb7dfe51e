package userjob

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"
)

// A field is a leaf of some records that holds their key, or a time.
type field struct {
	path path
	// unit is what a time that is a number counts.
	unit time.Duration
}

// Fields are all those that hold the key, or all that hold a time.
type fields struct {
	list []field
	// together is set if a record has been seen to use several at once. Otherwise they are
	// alternatives, as for the two sides of a join, and one that is zero may mark the side.
	together bool
}

func (f *fields) add(found []field, together bool) {
	f.together = f.together || together
	for _, one := range found {
		if !slices.ContainsFunc(f.list, func(other field) bool { return other.path.String() == one.path.String() }) {
			f.list = append(f.list, one)
		}
	}
}

// edit calls change for the fields that an addressable record uses.
func (f *fields) edit(record reflect.Value, change func(leaf reflect.Value, unit time.Duration)) {
	changed := false
	// The second pass is for a record whose fields are all zero.
	for _, evenZero := range [...]bool{f.together || len(f.list) == 1, true} {
		for _, one := range f.list {
			one.path.edit(record, func(leaf reflect.Value) {
				if evenZero || !leaf.IsZero() {
					change(leaf, one.unit)
					changed = true
				}
			})
		}
		if changed {
			return
		}
	}
}

// setKey writes a key of the load into a leaf. A time cannot take one.
func setKey(leaf reflect.Value, key string) {
	switch kind := leaf.Kind(); {
	case kind == reflect.String:
		leaf.SetString(key)
	case leaf.CanInt():
		leaf.SetInt(number(key))
	case leaf.CanUint():
		leaf.SetUint(uint64(number(key)))
	case leaf.CanFloat():
		leaf.SetFloat(float64(number(key)))
	case kind == reflect.Slice:
		leaf.SetBytes([]byte(key))
	case kind == reflect.Array:
		leaf.SetZero()
		copy(leaf.Bytes(), binary.LittleEndian.AppendUint64(nil, uint64(number(key))))
	}
}

// number returns a key as a number. One from a trace may have to be hashed.
func number(key string) int64 {
	n, err := strconv.ParseInt(key, 10, 64)
	if err != nil {
		return int64(xxh3.HashString(key) >> 1)
	}
	return n
}

// units are those that a time may be counted in, the likeliest first.
var units = []time.Duration{time.Millisecond, time.Second, time.Microsecond, time.Nanosecond}

// shift moves a leaf that holds a time by some milliseconds.
func shift(leaf reflect.Value, unit time.Duration, millis int64) {
	steps := millis * int64(time.Millisecond/unit)
	if unit == time.Second {
		steps = millis / 1000
	}
	switch {
	case leaf.CanInt():
		leaf.SetInt(leaf.Int() + steps)
	case leaf.CanUint():
		leaf.SetUint(leaf.Uint() + uint64(steps))
	case leaf.CanFloat():
		leaf.SetFloat(leaf.Float() + float64(millis)*float64(time.Millisecond)/float64(unit))
	case leaf.Type() == timeType:
		// A Duration could not span the centuries by which a generator may run ahead.
		t := leaf.Addr().Interface().(*time.Time)
		*t = time.UnixMilli(t.UnixMilli() + millis).In(t.Location())
	}
}
