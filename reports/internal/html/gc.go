package html

import (
	"slices"

	"github.com/keystress/keystress/reports"
)

// gcShares returns the share of all cores that the collector used before each sample.
//
// Go adds a cycle's CPU time to its total only when the cycle ends, so one short interval
// can be charged with more than its cores could do. Each rise is therefore spread back to
// the rise before it, and what still does not fit goes to the interval before that.
func gcShares(series []reports.Sample, cores int) []float64 {
	shares := make([]float64, len(series))
	// The first sample has all that the process collected before the load, so it is the zero.
	rose := 0
	for i := 1; i < len(series); i++ {
		work, seconds := series[i].GCSeconds-series[rose].GCSeconds, series[i].Seconds-series[rose].Seconds
		if work <= 0 || seconds <= 0 {
			continue
		}
		for j := rose + 1; j <= i; j++ {
			shares[j] = work / seconds / float64(max(cores, 1))
		}
		rose = i
	}
	var excess float64 // in seconds of all cores
	for i, share := range slices.Backward(shares) {
		if i > 0 && series[i].Seconds > series[i-1].Seconds {
			seconds := series[i].Seconds - series[i-1].Seconds
			shares[i] = min(share+excess/seconds, 1)
			excess = max(excess+(share-shares[i])*seconds, 0)
		}
	}
	return shares
}

// gcCurve starts at the second sample, the first that has an interval of its own.
func gcCurve(series []reports.Sample, cores int) curve {
	c := curve{name: "share of all cores"}
	for i, share := range gcShares(series, cores) {
		if i > 0 && series[i].Seconds > series[i-1].Seconds {
			c.points = append(c.points, [2]float64{series[i].Seconds, share})
		}
	}
	return c
}
