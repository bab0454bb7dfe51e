package operator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
)

func (o Origin) String() string {
	if o.Timer {
		return fmt.Sprintf("timer at %d", o.Position)
	}
	return fmt.Sprintf("record %d", o.Position)
}

func (o Output) same(other Output) bool { return o.Origin == other.Origin && o.sameValue(other) }

func (o Output) sameValue(other Output) bool { return o.Exact == other.Exact }

func compareValues(a, b Output) int { return cmp.Compare(a.Exact, b.Exact) }

// inCanonicalOrder sorts the outputs of each record and timer. Nothing is promised of
// their order: Flink's maps have none, and an operator may key a map by random ids.
func inCanonicalOrder(outputs []Output) []Output {
	outputs = slices.Clone(outputs)
	for rest := outputs; len(rest) > 0; {
		n := sameOrigin(rest)
		slices.SortFunc(rest[:n], compareValues)
		rest = rest[n:]
	}
	return outputs
}

// sameOrigin counts the first outputs that come from one record or timer.
func sameOrigin(outputs []Output) int {
	n := 1
	for n < len(outputs) && outputs[n].Origin == outputs[0].Origin {
		n++
	}
	return n
}

// firstDifference compares one key's outputs in two runs. If they differ, it
// describes the first that does on each side.
func firstDifference(a, b []Output, equal func(a, b Output) bool) (inA, inB string, differ bool) {
	a, b = inCanonicalOrder(a), inCanonicalOrder(b)
	for len(a) > 0 && len(b) > 0 && equal(a[0], b[0]) {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return showFirst(a), showFirst(b), len(a)+len(b) > 0
	}
	inA, inB = a[0].Shown, b[0].Shown
	if inA == inB && a[0].Origin == b[0].Origin {
		inA, inB = a[0].Exact, b[0].Exact // the outputs' own way of printing hides the difference
	}
	inA, inB = display.Contrast(inA, inB, maxShown)
	return fmt.Sprint(inA, " from ", a[0].Origin), fmt.Sprint(inB, " from ", b[0].Origin), true
}

// maxShown is the most characters of an output that a message has.
const maxShown = 600

func showFirst(outputs []Output) string {
	if len(outputs) == 0 {
		return "no further output"
	}
	return fmt.Sprint(display.Shorten(outputs[0].Shown, maxShown), " from ", outputs[0].Origin)
}

// outputsFrom returns those of one record or timer.
func outputsFrom(outputs []Output, origin Origin) []Output {
	return slices.DeleteFunc(slices.Clone(outputs), func(o Output) bool { return o.Origin != origin })
}
