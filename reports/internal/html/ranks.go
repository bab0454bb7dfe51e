package html

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/figures"
)

// rankChart plots rank against frequency on logarithmic axes, where Zipf is a straight line.
func rankChart(k *figures.Keys) *chart {
	if len(k.Ranks) == 0 {
		return nil
	}
	counted, fitted := curve{name: "the trace"}, curve{name: fmt.Sprintf("Zipf with skew %.2f", k.Skew)}
	for _, r := range k.Ranks {
		counted.points = append(counted.points, [2]float64{float64(r.Rank), float64(r.Events)})
		if r.Fitted >= 1 {
			fitted.points = append(fitted.points, [2]float64{float64(r.Rank), r.Fitted})
		}
	}
	whole := func(n float64) string { return humanize.Comma(int64(math.Round(n))) }
	x := logScale(float64(k.Ranks[len(k.Ranks)-1].Rank), func(rank float64) string { return "rank " + whole(rank) })
	y := logScale(max(counted.highest(), fitted.highest()), whole)
	return new(plot("A key's events, by its rank", x, y, counted, fitted))
}
