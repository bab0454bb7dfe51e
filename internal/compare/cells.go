package compare

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchmath"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// flinkJob stands in a cell's settings as the workload of a user's jar.
const flinkJob = "flink-job"

// CellOf returns the result of a run as a cell with one repeat.
func CellOf(run *reports.Result) figures.Cell {
	settings := map[string]string{"seed": strconv.FormatUint(run.Seed, 10)}
	maps.Copy(settings, run.Settings)
	if settings["jar"] != "" {
		// A jar is the build that is measured, and its versions must be one cell.
		delete(settings, "jar")
		settings["workload"], settings["no-verify"] = flinkJob, "true"
	}
	cell := figures.Cell{
		Name: cellName(settings), Settings: settings, Events: run.Events, Digest: run.Digest,
		Throughput: estimate(run.EventsPerSecond), CPU: run.CPU, Heap: run.Heap,
	}
	// A backend in another process may not tell these.
	if run.Latency != nil {
		cell.P99 = estimate(float64(run.Latency.P99))
	}
	if run.PeakMemoryBytes > 0 {
		cell.Memory = estimate(float64(run.PeakMemoryBytes))
	}
	return cell
}

// cellName escapes what would end a name, or a part of it, for benchstat.
func cellName(settings map[string]string) string {
	var name strings.Builder
	name.WriteString(url.PathEscape(settings["workload"]))
	for _, key := range []string{"backend", "skew", "parallelism"} {
		if value := settings[key]; value != "" {
			name.WriteString("/" + key + "=" + url.PathEscape(value))
		}
	}
	if settings["no-verify"] == "" {
		name.WriteString("/checked=true")
	}
	return name.String()
}

// Add returns cells with the repeats of one more, joined to those of the cell
// with its name if there is one. Their settings must then agree.
func Add(cells []figures.Cell, more figures.Cell) ([]figures.Cell, error) {
	c := find(cells, more.Name)
	if c == nil {
		return append(cells, more), nil
	}
	if diff := differences(c.Settings, more.Settings); diff != "" {
		return cells, fmt.Errorf("the repeats of %s have different settings: %s", c.Name, diff)
	}
	if c.Settings["workload"] == flinkJob && (more.OutputsVary || c.Events == more.Events && c.Digest != more.Digest) {
		c.OutputsVary, c.Digest = true, ""
	}
	if c.Settings["workload"] == flinkJob && c.Events != more.Events {
		c.Digest = "" // as with --duration
	}
	for _, m := range metrics {
		*m.of(c) = estimate(slices.Concat(m.of(c).Samples, m.of(&more).Samples)...)
	}
	return cells, nil
}

func find(cells []figures.Cell, name string) *figures.Cell {
	if i := slices.IndexFunc(cells, func(c figures.Cell) bool { return c.Name == name }); i >= 0 {
		return &cells[i]
	}
	return nil
}

func cellsOf(r *reports.Result) []figures.Cell {
	switch {
	case r.Bench != nil:
		return r.Bench.Cells
	case r.Run != nil && r.Events > 0:
		return []figures.Cell{CellOf(r)}
	}
	return nil
}

// differences describes the settings that differ, or returns "".
func differences(a, b map[string]string, ignored ...string) string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	var list []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if a[key] != b[key] && !slices.Contains(ignored, key) {
			list = append(list, fmt.Sprintf("--%s is %q and %q", key, a[key], b[key]))
		}
	}
	return strings.Join(list, ", ")
}

// estimate returns the median of some samples, with a confidence interval that
// assumes nothing about their distribution.
func estimate(samples ...float64) figures.Estimate {
	if len(samples) == 0 {
		return figures.Estimate{}
	}
	s := benchmath.AssumeNothing.Summary(sorted(samples), 0.95)
	e := figures.Estimate{Samples: samples, Median: s.Center, Low: s.Lo, High: s.Hi, Confidence: s.Confidence}
	if math.IsInf(e.Low, 0) || math.IsInf(e.High, 0) {
		// The range misses the median only if all samples fall on one side of it.
		e.Low, e.High, e.Confidence = slices.Min(samples), slices.Max(samples), 1-math.Pow(0.5, float64(len(samples)-1))
	}
	return e
}

func sorted(samples []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
}
