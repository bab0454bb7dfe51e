package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
)

// stateCharts plots the items and the bytes of the largest states over the job's time.
func stateCharts(states []figures.StateHistory) (all []chart) {
	const linesInChart, mostStates = 3, 6 // the page has so many colours
	add := func(title string, y axis, measure func(figures.StateSize) int64) {
		var curves []curve
		for _, h := range states {
			curves = append(curves, stateCurve(h, measure))
		}
		slices.SortStableFunc(curves, func(a, b curve) int { return cmp.Compare(b.highest(), a.highest()) })
		for some := range slices.Chunk(curves[:min(len(curves), mostStates)], linesInChart) {
			if c := overSeconds(title, y, some...); c.Lines != nil {
				all = append(all, c)
			}
		}
	}
	add("Items by state, in the job's time", axis{display.Count, 1000},
		func(s figures.StateSize) int64 { return s.Items })
	add("Bytes by state, in the job's time", axis{figures.Memory.Format, 1024},
		func(s figures.StateSize) int64 { return s.Bytes })
	return all
}

func stateCurve(h figures.StateHistory, measure func(figures.StateSize) int64) curve {
	c := curve{name: line(strings.TrimPrefix(h.Operator+": "+h.Name, ": "))}
	for _, s := range h.Sizes {
		if size := measure(s); size != figures.Unknown {
			c.points = append(c.points, [2]float64{float64(s.Millis-h.Sizes[0].Millis) / 1000, float64(size)})
		}
	}
	return c
}
