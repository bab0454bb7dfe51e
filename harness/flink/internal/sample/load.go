package sample

import (
	"cmp"
	"hash/fnv"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// A Load turns generated keys and times into records like the sample's.
//
// A story is the sample's records of one key, in their order and from all sources. Each
// generated key plays one story again and again, so that an order is still placed before
// it is paid, and a join still finds its partners.
type Load struct {
	// Start is the event time at which the load begins, in milliseconds.
	Start int64
	// KeyFields are the fields that get the generated keys.
	KeyFields []string
	// OneOffKeys is set if those look like ids that keep coming anew.
	OneOffKeys bool
	// Control has the records of each source of rules or settings, which are sent only once.
	Control map[int][]string

	// stories has each story as often as it has records, so that the load has the sample's mix.
	stories []*story
}

type story struct {
	// key is that in the sample, and pattern that of the keys that play the story.
	key     string
	pattern idPattern
	steps   []step
}

// A step is a record of a story, with gaps for what changes.
type step struct {
	*template
	parts []func(dst []byte, key, lap, shift int64) []byte
}

// NewLoad prepares a load. Its generated keys go to the fields that make those of some operators.
func (s *Sample) NewLoad(operators []int) *Load {
	l := &Load{Start: math.MinInt64, Control: map[int][]string{}}
	keys := s.keyColumns(operators)
	l.KeyFields = s.paths(func(c *column) bool { return slices.Contains(keys, c) })
	l.OneOffKeys = slices.ContainsFunc(keys, func(c *column) bool { return c.endless })
	byKey := map[string]*story{}
	for _, t := range s.templates {
		l.Start = max(l.Start, t.time)
		if t.source.IsControl {
			l.Control[t.source.Index] = append(l.Control[t.source.Index], t.text)
			continue
		}
		key := cmp.Or(t.valueIn(keys), s.partnersKey(t, keys))
		if byKey[key] == nil {
			byKey[key] = &story{key: key}
			byKey[key].pattern, _ = patternOf(key)
		}
		byKey[key].steps = append(byKey[key].steps, newStep(t, keys))
		l.stories = append(l.stories, byKey[key])
	}
	return l
}

// valueIn returns a record's value in the first of some columns that it has, or "".
func (t *template) valueIn(columns []*column) string {
	if i := slices.IndexFunc(t.fields, func(f field) bool { return slices.Contains(columns, f.column) }); i >= 0 {
		return t.value(t.fields[i])
	}
	return ""
}

// partnersKey returns the key of a record that shares an id with one that may have no key, or "". So a
// payment goes into the story of its order's customer, where both get the same new ids.
func (s *Sample) partnersKey(t *template, keys []*column) string {
	for _, own := range t.fields {
		for i := 0; own.column.endless && i < len(s.templates); i++ {
			other := s.templates[i]
			isShared := slices.ContainsFunc(other.fields, func(f field) bool {
				return f.column.endless && other.value(f) == t.value(own)
			})
			if key := other.valueIn(keys); isShared && key != "" {
				return key
			}
		}
	}
	return ""
}

// keyColumns returns, for each operator and source, the one of the key's fields that has the most
// values, among those in which the job takes new ones. A key of several fields keeps the others.
func (s *Sample) keyColumns(operators []int) (keys []*column) {
	for _, operator := range operators {
		for _, source := range s.Sources {
			candidates := slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool {
				return c.source != source || source.IsControl || !c.isRenewable || c.format != nil ||
					!slices.Contains(c.keyOf, operator)
			})
			if len(candidates) > 0 {
				keys = append(keys, slices.MaxFunc(candidates, func(a, b *column) int {
					return cmp.Compare(len(a.distinct()), len(b.distinct()))
				}))
			}
		}
	}
	return keys
}

func newStep(t *template, keys []*column) step {
	s := step{template: t}
	end := 0
	keep := func(text string) {
		s.parts = append(s.parts, func(dst []byte, _, _, _ int64) []byte { return append(dst, text...) })
	}
	for _, f := range t.fields {
		if part := newPart(t, f, slices.Contains(keys, f.column)); part != nil {
			keep(t.text[end:f.start])
			s.parts = append(s.parts, part)
			end = f.end
		}
	}
	keep(t.text[end:])
	return s
}

// newPart returns the function that writes a field, or nil if the field stays as it is.
func newPart(t *template, f field, isKey bool) func(dst []byte, key, lap, shift int64) []byte {
	value := t.value(f)
	pattern, _ := patternOf(value)
	switch c := f.column; {
	case value == "":
		return nil
	case isKey:
		return func(dst []byte, key, _, _ int64) []byte { return pattern.append(dst, key) }
	case c.format != nil:
		shifted := f.format.shifter(value)
		return func(dst []byte, _, _, shift int64) []byte { return shifted(dst, shift-shift%t.step) }
	case c.endless:
		hash := fnv.New64()
		hash.Write([]byte(value))
		salt := hash.Sum64()
		return func(dst []byte, key, lap, _ int64) []byte { return pattern.append(dst, freshID(salt, key, lap)) }
	case c.gains != nil:
		gain := c.gains[t.key()]
		return func(dst []byte, _, lap, _ int64) []byte { return append(dst, raise(value, float64(lap)*gain)...) }
	}
	return nil
}

// freshID gives an id of the sample another number for each key and lap. It fits a Java int.
func freshID(salt uint64, key, lap int64) int64 {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(salt^uint64(key)*golden, uint64(lap)*2+golden)
	return int64((high ^ low) * golden >> 33)
}

func (l *Load) storyOf(key int64) *story { return l.stories[key%int64(len(l.stories))] }

// Examples gives keys, with the numbers of their records, that between them play each record of the sample.
func (l *Load) Examples() iter.Seq2[int64, int64] {
	return func(yield func(key, number int64) bool) {
		for i, s := range l.stories {
			isFirst := slices.Index(l.stories, s) == i
			for number := 0; isFirst && number < len(s.steps); number++ {
				// A key of several digits shows more of how the job hashes than a small one does.
				if !yield(int64(i+1000*len(l.stories)), int64(number)) {
					return
				}
			}
		}
	}
}

// IsEmpty reports whether there is no record to make a load of.
func (l *Load) IsEmpty() bool { return len(l.stories) == 0 }

// Source returns the index of the source that gives a key's record with some number, from 0.
func (l *Load) Source(key, number int64) int {
	steps := l.storyOf(key).steps
	return steps[number%int64(len(steps))].source.Index
}

// Append appends that record, with a time that is no earlier than Start.
func (l *Load) Append(dst []byte, key, number, time int64) []byte {
	steps := l.storyOf(key).steps
	step := &steps[number%int64(len(steps))]
	for _, part := range step.parts {
		dst = part(dst, key, number/int64(len(steps)), time-step.time)
	}
	return dst
}

// AppendKey appends a generated key as its records spell it.
func (l *Load) AppendKey(dst []byte, key int64) []byte {
	return l.storyOf(key).pattern.append(dst, key)
}
