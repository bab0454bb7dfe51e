package userjob

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"

	"github.com/keystress/keystress/harness/internal/render"
)

// A layout is what sample records have shown of a job and its generator.
type layout struct {
	keys, times fields
	// keyless and timeless are records in which no field was found, as text, or else empty.
	keyless, timeless string
	// eventRate is the records in a second of the generator's own time, or 0 if its times do not rise.
	eventRate float64
}

const (
	samples = 1024
	// span is how far apart two records are that show the generator's pace. Since many
	// numbers divide it, a time that rises in steps is at the start of one.
	span = 720_000
)

// survey finds the fields of the key and of the time, by changing each leaf of sample
// records and asking the job what it then makes of them.
func (j *job[In, K, Out]) survey() (l layout, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the generator, or the job's KeyBy or Time, panicked with %.300q", fmt.Sprint(value))
		}
	}()
	if j.generate == nil {
		return l, errors.New("it has no generator")
	}
	if _, err := j.WithDefaults(); err != nil {
		return l, err
	}
	for i := range samples {
		record := j.sample(i, i)
		if again := j.sample(i, i); show(record) != show(again) {
			return l, fmt.Errorf("its generator gave %.200s and then %.200s for the same arguments; "+
				"it must draw only on those, so that a run can be repeated and resumed", show(record), show(again))
		}
		j.surveyRecord(&l, record, j.sample(i, i+span))
	}
	if j.Time != nil {
		if millis := j.Time(j.sample(0, span)) - j.Time(j.sample(0, 0)); millis > 0 {
			l.eventRate = 1000 * span / float64(millis)
		}
	}
	return l, nil
}

func (j *job[In, K, Out]) sample(seed, i int) In {
	return j.generate(rand.New(rand.NewPCG(uint64(seed), 0)), i)
}

func show[T any](value T) string { return render.Text(new(render.Renderer), &value) }

// surveyRecord adds the fields of a record to a layout. Later is the same record, drawn a span further on.
func (j *job[In, K, Out]) surveyRecord(l *layout, record, later In) {
	j.KeyBy.Key(record) // a panic here is not caused by a change
	var keys, times []field
	var keysInUse, timesInUse int
	leaves(reflect.ValueOf(&record).Elem(), nil, func(p path, leaf reflect.Value) {
		inUse := 1
		if leaf.IsZero() {
			inUse = 0
		}
		if f, ok := j.timeField(record, p); ok {
			times, timesInUse = append(times, f), timesInUse+inUse
		} else if j.isKeyField(record, p) {
			keys, keysInUse = append(keys, field{path: p}), keysInUse+inUse
		}
	})
	if len(keys) == 0 {
		l.keyless = show(record)
	}
	l.keys.add(keys, keysInUse > 1)
	if len(times) == 0 {
		l.timeless = show(record)
		return
	}
	l.times.add(append(times, j.followers(record, later, times[0])...), timesInUse > 1)
}

// changed returns a copy of a record with a change to one leaf.
func changed[In any](record In, p path, change func(leaf reflect.Value)) In {
	p.edit(reflect.ValueOf(&record).Elem(), change)
	return record
}

// isKeyField reports whether a leaf can give many keys. One that chooses between others gives a few.
func (j *job[In, K, Out]) isKeyField(record In, p path) bool {
	defer func() { _ = recover() }() // the job cannot take every value there
	const tries, many = 8, 4
	var seen []string
	for i := range tries {
		key := j.KeyBy.Key(changed(record, p, func(leaf reflect.Value) { setKey(leaf, strconv.Itoa(100+i)) }))
		if encoded, err := j.KeyBy.Codec.Append(nil, key); err == nil && !slices.Contains(seen, string(encoded)) {
			seen = append(seen, string(encoded))
		}
	}
	return len(seen) >= many
}

// timeField returns a leaf as a field, if the record's time moves with it.
func (j *job[In, K, Out]) timeField(record In, p path) (_ field, ok bool) {
	if j.Time == nil {
		return field{}, false
	}
	before := j.Time(record)
	defer func() { _ = recover() }() // the job cannot take every value there
	const millis = 3_600_000
	for _, unit := range units {
		after := j.Time(changed(record, p, func(leaf reflect.Value) { shift(leaf, unit, millis) }))
		// A float may round the other way.
		if off := after - before - millis; -1 <= off && off <= 1 {
			return field{p, unit}, true
		}
	}
	return field{}, false
}

// followers returns the fields that the generator moves along with a record's time, such as a deadline.
func (j *job[In, K, Out]) followers(record, later In, clock field) (found []field) {
	millis := j.Time(later) - j.Time(record)
	laterLeaves := map[string]reflect.Value{}
	leaves(reflect.ValueOf(&later).Elem(), nil, func(p path, leaf reflect.Value) { laterLeaves[p.String()] = leaf })
	clockLeaf := laterLeaves[clock.path.String()]
	// With a unit of time for each record, a serial number would look the same.
	if millis <= 0 || !clockLeaf.IsValid() ||
		clockLeaf.Type() != timeType && float64(millis)*1e6 == span*float64(clock.unit) {
		return nil
	}
	leaves(reflect.ValueOf(&record).Elem(), nil, func(p path, leaf reflect.Value) {
		want := laterLeaves[p.String()]
		if !want.IsValid() || want.Type() != clockLeaf.Type() || leaf.Type() != want.Type() {
			return
		}
		moved := render.Addressable(leaf)
		shift(moved, clock.unit, millis)
		if show(moved.Interface()) == show(want.Interface()) {
			found = append(found, field{p, clock.unit})
		}
	})
	return found
}
