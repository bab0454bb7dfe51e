package compare

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/keystress/keystress/internal/figures"
)

// MinSamples is the fewest repeats that each side of a comparison needs.
const MinSamples = 5

// Thresholds are the changes for the worse that the gate tolerates. The
// numbers are shares of the old median.
type Thresholds struct {
	// Throughput also stands for Memory, if that is zero.
	Throughput float64
	Memory     float64
	// TailLatency, if zero, is five times Throughput: tails are far noisier.
	TailLatency float64
	// AcceptChangedOutputs tolerates other outputs for the same work.
	AcceptChangedOutputs bool
}

// A metric is something that the gate watches in each cell.
type metric struct {
	name figures.Metric
	of   func(*figures.Cell) *figures.Estimate
	// worse is the sign of a change for the worse.
	worse     float64
	threshold func(Thresholds) float64
	// resolution is the least change that is more than an accident of scheduling
	// or of when the collector ran, however small the figures are.
	resolution float64
}

var metrics = []metric{
	{
		name: figures.Throughput, worse: -1,
		of:        func(c *figures.Cell) *figures.Estimate { return &c.Throughput },
		threshold: func(t Thresholds) float64 { return t.Throughput },
	},
	{
		name: figures.TailLatency, worse: +1, resolution: 100e3,
		of:        func(c *figures.Cell) *figures.Estimate { return &c.P99 },
		threshold: func(t Thresholds) float64 { return cmp.Or(t.TailLatency, 5*t.Throughput) },
	},
	{
		name: figures.Memory, worse: +1, resolution: 4 << 20,
		of:        func(c *figures.Cell) *figures.Estimate { return &c.Memory },
		threshold: func(t Thresholds) float64 { return cmp.Or(t.Memory, t.Throughput) },
	},
}

// change judges the metric of one cell.
func (m metric) change(before, after *figures.Cell, r rules) figures.Change {
	c := figures.Change{
		Cell: after.Name, Metric: m.name, Threshold: m.threshold(r.Thresholds), P: 1,
		Old: estimate(m.of(before).Samples...), New: estimate(m.of(after).Samples...),
	}
	if c.Old.Median > 0 {
		c.Delta = c.New.Median/c.Old.Median - 1
	}
	if min(len(c.Old.Samples), len(c.New.Samples)) < MinSamples {
		c.Outcome = figures.TooFew
		return c
	}
	old, latest := sorted(c.Old.Samples), sorted(c.New.Samples)
	c.P = benchmath.AssumeNothing.Compare(old, latest).P
	c.Paired = r.paired && len(old.Values) == len(latest.Values)
	if c.Paired {
		// Pairs tell more under drift, and less without. Trying both doubles p.
		delta, p := pairedChange(c.Old.Samples, c.New.Samples)
		c.Delta, c.P = delta, min(1, 2*min(c.P, p))
	}
	c.Interval = changeInterval(c.Old.Samples, c.New.Samples, c.Paired, r.risk())
	significant := r.significant(c.P) || !overlap(old.Values, latest.Values)
	switch {
	case significant && m.exceeds(c, c.Delta):
		c.Outcome = figures.Worse
	case m.mayExceed(c):
		c.Outcome = figures.Noisy
	case significant && m.exceeds(c, -c.Delta):
		c.Outcome = figures.Better
	default:
		c.Outcome = figures.Same
	}
	return c
}

// exceeds reports whether a change of delta would be a regression.
func (m metric) exceeds(c figures.Change, delta float64) bool {
	loss := delta * m.worse
	return loss > c.Threshold && loss*c.Old.Median >= m.resolution
}

// severity measures a regression in multiples of its threshold, by which different metrics can be compared.
func severity(c figures.Change) float64 {
	const leastThreshold = 0.001 // one of 0 would make all regressions alike
	return math.Abs(c.Delta) / max(c.Threshold, leastThreshold)
}

// mayExceed reports whether the samples leave room for a regression.
func (m metric) mayExceed(c figures.Change) bool {
	return c.Interval == nil || m.exceeds(c, c.Delta) || m.exceeds(c, c.Interval.Low) || m.exceeds(c, c.Interval.High)
}

// surelyWorse reports whether a change is a regression all over its interval.
func surelyWorse(c figures.Change) bool {
	if c.Outcome != figures.Worse || c.Interval == nil {
		return false
	}
	m := metrics[slices.IndexFunc(metrics, func(m metric) bool { return m.name == c.Metric })]
	return m.exceeds(c, c.Interval.Low) && m.exceeds(c, c.Interval.High)
}

// risk is the chance of a wrong verdict that one look at the samples may take.
// All looks share 5%, or looking often enough would give any verdict in the end.
func (r rules) risk() float64 { return 0.05 / float64(max(r.looks, 1)) }

// significant shares the risk of a false alarm between all tests, so that a larger
// matrix does not cry wolf more often. The test is two-sided, and only the worse
// side raises an alarm. A pass needs no such sharing, since every test must pass.
func (r rules) significant(p float64) bool { return p/2 <= r.risk()/float64(r.tests) }

// overlap reports whether two sorted samples do. Those that do not are as far
// apart as ranks can show, so they count however large the matrix is.
func overlap(a, b []float64) bool { return a[0] <= b[len(b)-1] && b[0] <= a[len(a)-1] }
