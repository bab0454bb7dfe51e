package compare

import (
	"cmp"
	"math"

	"golang.org/x/perf/benchmath"

	"github.com/keystress/keystress/reports"
)

// MinSamples is the fewest repeats that each side of a comparison needs.
const MinSamples = 5

// Thresholds are the changes for the worse that the gate tolerates, as shares
// of the old median.
type Thresholds struct {
	// Throughput also stands for Memory, if that is zero.
	Throughput float64
	Memory     float64
	// TailLatency, if zero, is five times Throughput: tails are far noisier.
	TailLatency float64
}

// A metric is something that the gate watches in each cell.
type metric struct {
	name reports.Metric
	of   func(*reports.Cell) *reports.Estimate
	// worse is the sign of a change for the worse.
	worse     float64
	threshold func(Thresholds) float64
	// resolution is the least change that is more than an accident of scheduling
	// or of when the collector ran, however small the figures are.
	resolution float64
}

var metrics = []metric{
	{
		name: reports.Throughput, worse: -1,
		of:        func(c *reports.Cell) *reports.Estimate { return &c.Throughput },
		threshold: func(t Thresholds) float64 { return t.Throughput },
	},
	{
		name: reports.TailLatency, worse: +1, resolution: 100e3,
		of:        func(c *reports.Cell) *reports.Estimate { return &c.P99 },
		threshold: func(t Thresholds) float64 { return cmp.Or(t.TailLatency, 5*t.Throughput) },
	},
	{
		name: reports.Memory, worse: +1, resolution: 4 << 20,
		of:        func(c *reports.Cell) *reports.Estimate { return &c.Memory },
		threshold: func(t Thresholds) float64 { return cmp.Or(t.Memory, t.Throughput) },
	},
}

// change judges the metric of one cell.
func (m metric) change(before, after *reports.Cell, r rules) reports.Change {
	c := reports.Change{
		Cell: after.Name, Metric: m.name, Threshold: m.threshold(r.Thresholds), P: 1,
		Old: estimate(m.of(before).Samples...), New: estimate(m.of(after).Samples...),
	}
	if c.Old.Median > 0 {
		c.Delta = c.New.Median/c.Old.Median - 1
	}
	if min(len(c.Old.Samples), len(c.New.Samples)) < MinSamples {
		c.Outcome = reports.TooFew
		return c
	}
	old, latest := sorted(c.Old.Samples), sorted(c.New.Samples)
	c.P = benchmath.AssumeNothing.Compare(old, latest).P
	if r.paired && len(old.Values) == len(latest.Values) {
		// Pairs tell more under drift, and less without. Trying both doubles p.
		delta, p := pairedChange(c.Old.Samples, c.New.Samples)
		c.Delta, c.P = delta, min(1, 2*min(c.P, p))
	}
	switch {
	case math.Abs(c.Delta) <= c.Threshold || math.Abs(c.Delta*c.Old.Median) < m.resolution:
		c.Outcome = reports.Same
	case !significant(c.P, r.tests) && overlap(old.Values, latest.Values):
		c.Outcome = reports.Noisy
	case c.Delta*m.worse > 0:
		c.Outcome = reports.Worse
	default:
		c.Outcome = reports.Better
	}
	return c
}

// significant shares a 5% chance of a false alarm between all tests, so that a
// larger matrix does not cry wolf more often. The test is two-sided, and only
// the worse side raises an alarm.
func significant(p float64, tests int) bool { return p/2 <= 0.05/float64(tests) }

// overlap reports whether two sorted samples do. Those that do not are as far
// apart as ranks can show, so they count however large the matrix is.
func overlap(a, b []float64) bool { return a[0] <= b[len(b)-1] && b[0] <= a[len(a)-1] }
