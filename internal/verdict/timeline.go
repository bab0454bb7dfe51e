package verdict

import (
	"fmt"
	"slices"

	"github.com/keystress/keystress/reports"
)

// A Relevance is how much a moment has to do with a violation.
type Relevance int

// The relevances, from the least.
const (
	// Routine moments are left out of any timeline that is abridged.
	Routine Relevance = iota
	Unrelated
	// SameKey is for the moments of the key that is concerned.
	SameKey
	// Decisive is for those of the very item, and for what happens to all state, such as a restore.
	Decisive
	// Final is for those at which the violation shows.
	Final
)

// Abridge returns a timeline of at most so many moments: the most relevant, and of equally
// relevant ones those near either end. Each stretch of others becomes a line with their number.
func Abridge(moments []reports.Moment, most int, relevance func(i int) Relevance) []reports.Moment {
	if len(moments) <= most {
		return moments
	}
	kept := choose(len(moments), most, func(i int) Relevance {
		if moments[i].Skipped > 0 {
			return Routine
		}
		return relevance(i)
	})
	var timeline []reports.Moment
	for i := 0; i < len(moments); {
		next, skipped := i+1, max(moments[i].Skipped, 1)
		for ; !kept[i] && next < len(moments) && !kept[next]; next++ {
			skipped += max(moments[next].Skipped, 1)
		}
		m := moments[i]
		if skipped > 1 {
			m = reports.Moment{
				At: m.At, Clock: m.Clock, Kind: reports.Other, Text: fmt.Sprintf("(%d more)", skipped), Skipped: skipped,
			}
		}
		timeline = append(timeline, m)
		i = next
	}
	return timeline
}

func choose(moments, most int, relevance func(i int) Relevance) (kept []bool) {
	var byRelevance [Final + 1][]int
	for i := range moments {
		r := relevance(i)
		byRelevance[r] = append(byRelevance[r], i)
	}
	kept = make([]bool, moments)
	for _, equals := range slices.Backward(byRelevance[Routine+1:]) {
		if len(equals) > most {
			// What came just before the violation tells more than how it all began.
			first := most / 3
			equals = slices.Concat(equals[:first], equals[len(equals)-(most-first):])
		}
		for _, i := range equals {
			kept[i] = true
		}
		most -= len(equals)
	}
	return kept
}
