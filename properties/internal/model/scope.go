package model

import (
	"slices"
	"sort"
)

// An item is a value, a list's element or a map's entry.
type item struct {
	field string // empty except in a map
	value []byte
	stamp int64
}

func (it *item) bytes() int64 { return itemOverhead + int64(len(it.field)+len(it.value)) }

// A scope is the items that one state holds for one key, in order. They are cut
// into short runs so that a change in a huge map moves few of them. A nil scope
// is an empty one.
type scope struct {
	runs [][]item

	// Most scopes hold one item, and so take one allocation.
	firstRun   [1][]item
	firstItem  [1]item
	firstValue [12]byte

	audited int32 // the number of the last audit that met it
}

const maxRun = 128

// A place is an item's position in a scope, or the end of its last run.
type place struct{ run, index int }

func (sc *scope) reset() *scope {
	*sc = scope{}
	sc.firstRun[0] = sc.firstItem[:0]
	sc.runs = sc.firstRun[:]
	return sc
}

// at returns the item at p, or nil if there is none.
func (sc *scope) at(p place) *item {
	if sc == nil || p.run >= len(sc.runs) || p.index >= len(sc.runs[p.run]) {
		return nil
	}
	return &sc.runs[p.run][p.index]
}

func (sc *scope) after(p place) place { return sc.settle(place{p.run, p.index + 1}) }

// settle turns the end of a run into the start of the next.
func (sc *scope) settle(p place) place {
	if p.run+1 < len(sc.runs) && p.index >= len(sc.runs[p.run]) {
		return place{p.run + 1, 0}
	}
	return p
}

func (sc *scope) end() place {
	if sc == nil {
		return place{}
	}
	return place{len(sc.runs) - 1, len(sc.runs[len(sc.runs)-1])}
}

func (sc *scope) all(yield func(*item) bool) {
	for p := (place{}); sc.at(p) != nil && yield(sc.at(p)); {
		p = sc.after(p)
	}
}

// find returns the place of a field, or where it belongs. It tries guess first.
func (sc *scope) find(field []byte, guess place) (place, *item) {
	if it := sc.at(guess); it != nil && it.field == string(field) {
		return guess, it
	}
	if sc == nil {
		return place{}, nil
	}
	r := sort.Search(len(sc.runs)-1, func(r int) bool { return sc.runs[r+1][0].field > string(field) })
	run := sc.runs[r]
	i := sort.Search(len(run), func(i int) bool { return run[i].field >= string(field) })
	if i < len(run) && run[i].field == string(field) {
		return place{r, i}, &run[i]
	}
	return sc.settle(place{r, i}), nil
}

func (sc *scope) insert(p place, it item) {
	run := slices.Insert(sc.runs[p.run], p.index, it)
	if sc.runs[p.run] = run; len(run) > maxRun {
		sc.runs[p.run] = slices.Clone(run[:maxRun/2])
		sc.runs = slices.Insert(sc.runs, p.run+1, slices.Clone(run[maxRun/2:]))
	}
}

// remove drops the item at p, and returns the place of the one after it.
func (sc *scope) remove(p place) place {
	run := without(sc.runs[p.run], p.index)
	if len(run) < cap(run)/8 {
		run = slices.Clone(run) // memory follows what is live
	}
	if sc.runs[p.run] = run; len(run) > 0 || len(sc.runs) == 1 {
		return sc.settle(p)
	}
	if sc.runs = without(sc.runs, p.run); p.run == len(sc.runs) {
		return sc.end()
	}
	return p
}

// firstAfter returns the place of the first field greater than field.
func (sc *scope) firstAfter(field string, guess place) place {
	if it := sc.at(guess); it != nil && it.field == field {
		return sc.after(guess)
	}
	p, it := sc.find([]byte(field), guess)
	if it != nil {
		return sc.after(p)
	}
	return p
}

// without drops an element. Lists and timers lose their first, which moves nothing.
func without[T any](s []T, i int) []T {
	if i == 0 && len(s) > 8 {
		clear(s[:1])
		return s[1:]
	}
	return slices.Delete(s, i, i+1)
}
