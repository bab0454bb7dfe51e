package html

import (
	"math"
	"strconv"

	"github.com/keystress/keystress/internal/display"
)

// A scale places values along one side of a chart.
type scale struct {
	// at returns a value's distance from the origin, in percent.
	at     func(value float64) float64
	format func(value float64) string
	ticks  []tick
}

// A tick is a round value's label, At percent from the origin.
type tick struct {
	Label string
	At    float64
}

// mostIntervals is the number that fit between the ticks of a small chart.
const mostIntervals = 5

// An axis shows values from 0, in units that grow by a factor: 1000 or 1024.
type axis struct {
	format func(float64) string
	factor float64
}

// upTo returns a scale that ends at the first tick to cover most.
func (a axis) upTo(most float64) scale {
	step := roundStep(most)
	if a.factor == 1024 {
		step = math.Exp2(math.Ceil(math.Log2(most / 4)))
	}
	return linear(step*math.Ceil(most/step), step, a.format)
}

// roundStep returns the least of 1, 2, 5, 10, 20 and so on that covers most in few enough intervals.
func roundStep(most float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(most/mostIntervals)))
	for _, n := range []float64{1, 2, 5} {
		if n*decade*mostIntervals >= most {
			return n * decade
		}
	}
	return 10 * decade
}

func linear(end, step float64, format func(float64) string) scale {
	s := scale{at: func(value float64) float64 { return 100 * value / end }, format: format}
	const roundingError = 1e-9
	for i := 0.0; i <= min(end/step+roundingError, mostIntervals); i++ {
		s.ticks = append(s.ticks, tick{format(i * step), s.at(i * step)})
	}
	return s
}

// timeScale returns a scale of seconds that ends at end, in the unit that suits that.
func timeScale(end float64) scale {
	unit, name := 1.0, " s"
	switch {
	case end >= 5*24*3600:
		unit, name = 24*3600, " days"
	case end >= 5*3600:
		unit, name = 3600, " h"
	case end >= 5*60:
		unit, name = 60, " min"
	}
	// Two decimals tell a run's samples apart, and one more does those of a very short one.
	precision := 100.0
	if end < 1 {
		precision = 1000
	}
	return linear(end, unit*roundStep(end/unit), func(seconds float64) string {
		return strconv.FormatFloat(math.Round(precision*seconds/unit)/precision, 'f', -1, 64) + name
	})
}

// logScale returns a scale from 1 to the first power of ten that covers most.
func logScale(most float64, format func(float64) string) scale {
	decades := max(math.Ceil(math.Log10(most)), 1)
	s := scale{at: func(value float64) float64 { return 100 * math.Log10(value) / decades }, format: format}
	for power := 0.0; power <= decades; power += math.Ceil(decades / mostIntervals) {
		value := math.Pow(10, power)
		s.ticks = append(s.ticks, tick{display.Count(value), s.at(value)})
	}
	return s
}
