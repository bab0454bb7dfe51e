// Package compare sets results side by side: it is the regression gate, and it
// merges the parts of a campaign.
package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// Results judges a newer result against an older one.
//
// It fails on a promise that only the newer one breaks, on other outputs for the
// same work, and on a metric that is worse both significantly and by more than its
// threshold. It passes only if the confidence interval of every change rules out a
// regression. It is inconclusive in between, and if the two did different work.
func Results(older, newer *reports.Result, thresholds Thresholds) *reports.Result {
	return rules{Thresholds: thresholds}.judge(older, newer)
}

// Pairs is like [Results] for two benchmarks whose repeats alternated, which
// lets it see through a machine whose speed drifts.
//
// A caller that adds repeats until there is a verdict gives as looks the most
// times that it may call Pairs, and any other gives 1.
func Pairs(older, newer *reports.Result, thresholds Thresholds, looks int) *reports.Result {
	return rules{Thresholds: thresholds, paired: true, looks: looks}.judge(older, newer)
}

// Undecided returns the cells of a comparison whose intervals hold a threshold,
// and so call for more repeats. There are none once a failure is certain.
func Undecided(comparison *reports.Result) (cells []string) {
	c := comparison.Comparison
	rejected := func(o figures.OutputChange) bool { return !o.Accepted }
	if slices.ContainsFunc(c.Changes, surelyWorse) || slices.ContainsFunc(c.Outputs, rejected) {
		return nil
	}
	for _, change := range c.Changes {
		if change.Outcome != figures.Same && change.Outcome != figures.Better {
			cells = appendNew(cells, change.Cell)
		}
	}
	return cells
}

// rules say how the metrics of one comparison are judged.
type rules struct {
	Thresholds
	paired bool
	tests  int
	looks  int
}

func (r rules) judge(older, newer *reports.Result) *reports.Result {
	r.tests = len(cellsOf(newer)) * len(metrics)
	g := gate{rules: r, Result: &reports.Result{
		Format: reports.Format, Command: "compare", Seed: newer.Seed, Settings: newer.Settings, Machine: newer.Machine,
		Build: newer.Build, Started: newer.Started, Comparison: &figures.Comparison{},
	}}
	g.verdicts(older, newer)
	g.circumstances(older, newer)
	g.cells(cellsOf(older), cellsOf(newer))
	g.regressions()
	g.conclude()
	// These have been judged, with doubts of their own.
	g.Promises, g.Witnesses = newer.Promises, newer.Witnesses
	return g.Result
}

// A gate gathers the reasons against a pass.
type gate struct {
	*reports.Result
	rules            rules
	failures, doubts []string
}

// regressions adds the metrics that are worse to the failures, the worst first.
func (g *gate) regressions() {
	changes := slices.Clone(g.Comparison.Changes)
	slices.SortStableFunc(changes, func(a, b figures.Change) int { return cmp.Compare(severity(b), severity(a)) })
	for _, change := range changes {
		if change.Outcome == figures.Worse {
			g.failures = append(g.failures, change.String())
		}
	}
}

// conclude gives the comparison its verdict. The doubts that are not its reason become notes.
func (g *gate) conclude() {
	var doubts verdict.Doubts
	others := g.doubts
	switch {
	case len(g.failures) > 0:
		doubts.Failure = firstAndCount(g.failures)
	case len(g.doubts) > 0:
		doubts.Incomplete, others = g.doubts[0], g.doubts[1:]
	}
	g.Notes = append(g.Notes, others...)
	verdict.Judge(g.Result, doubts)
	if g.Verdict != reports.Pass {
		return
	}
	g.Reason = "no new violation, and no regression past its threshold"
	if len(g.Comparison.Changes) == 0 {
		g.Reason = "no new violation; these results have no timings to compare"
	}
}

func (g *gate) doubt(reason string) {
	if !slices.Contains(g.doubts, reason) {
		g.doubts = append(g.doubts, reason)
	}
}

func firstAndCount(reasons []string) string {
	if len(reasons) > 1 {
		return fmt.Sprintf("%s; and %d more", reasons[0], len(reasons)-1)
	}
	return reasons[0]
}

func (g *gate) verdicts(older, newer *reports.Result) {
	for _, v := range newer.Violations {
		isKnown := func(known reports.Violation) bool { return known.Name() == v.Name() }
		if v.Waiver == "" && !slices.ContainsFunc(older.Violations, isKnown) {
			g.Violations = append(g.Violations, v)
			g.failures = append(g.failures, "new violation of "+v.Name()+": "+v.Problem)
		}
	}
	switch {
	case len(g.failures) > 0:
	case newer.Verdict == reports.Fail && older.Verdict != reports.Fail:
		g.failures = append(g.failures, "the new result fails: "+newer.Reason)
	case newer.Verdict == reports.Fail:
		// Work stops at its first violation, which could hide a new one.
		g.doubt("both results fail: " + newer.Reason)
	case newer.Verdict.ExitStatus() != 0:
		g.doubt(fmt.Sprintf("the new result is %s: %s", newer.Verdict, newer.Reason))
	case older.Verdict == reports.Error || older.Verdict == reports.Interrupted:
		g.doubt(fmt.Sprintf("the old result is %s: %s", older.Verdict, older.Reason))
	}
}

// planted names the setting that may differ: a fault stands in for a bad change.
const planted = "fault"

func (g *gate) circumstances(older, newer *reports.Result) {
	// Cells have settings of their own.
	if cellsOf(older) == nil && cellsOf(newer) == nil {
		if diff := differences(older.Settings, newer.Settings, planted); older.Command != newer.Command {
			g.doubt(fmt.Sprintf("the results are of different commands: %s and %s", older.Command, newer.Command))
		} else if diff != "" {
			g.doubt("the settings differ: " + diff)
		}
	}
	if countsRunTwice(older) || countsRunTwice(newer) {
		g.doubt("a merged result counts one run more than once; merge its runs again")
	}
	if missing := missingShards(newer.Campaign); missing != "" {
		g.doubt(missing)
	}
	if older.Machine.String() != newer.Machine.String() {
		g.Notes = append(g.Notes, fmt.Sprintf(
			"the machines differ, which can change timings by itself: old is %s; new is %s",
			older.Machine, newer.Machine))
	}
	if older.Build.Go != newer.Build.Go {
		g.Notes = append(g.Notes, fmt.Sprintf("the compilers differ: old is %s; new is %s",
			older.Build.Go, newer.Build.Go))
	}
	if older.Build.RaceDetector != newer.Build.RaceDetector && cellsOf(newer) != nil {
		g.Notes = append(g.Notes, "only one of the builds has the race detector, which is several times slower")
	}
}

func (g *gate) cells(older, newer []figures.Cell) {
	for _, c := range older {
		if find(newer, c.Name) == nil {
			g.doubt("the settings differ: only the old result has " + c.Name)
		}
	}
	for _, after := range newer {
		before := find(older, after.Name)
		if before == nil {
			g.doubt("the settings differ: only the new result has " + after.Name)
		} else if diff := differences(before.Settings, after.Settings, planted); diff != "" {
			g.doubt("the settings differ: " + diff)
		} else {
			g.cell(before, &after)
		}
	}
}

func (g *gate) cell(before, after *figures.Cell) {
	g.outputs(before, after)
	for _, m := range metrics {
		if len(m.of(before).Samples)+len(m.of(after).Samples) == 0 && m.name != figures.Throughput {
			continue
		}
		change := m.change(before, after, g.rules)
		g.Comparison.Changes = append(g.Comparison.Changes, change)
		switch change.Outcome {
		case figures.Noisy:
			g.doubt(change.String() + ", which is too noisy to rule out a regression of " +
				display.Percent(change.Threshold) + "; try more repeats, more events or a quieter machine")
		case figures.TooFew:
			g.doubt(fmt.Sprintf("too few samples: each side needs %d, as from \"keystress bench --repeats 10\"",
				MinSamples))
		}
	}
	g.Comparison.Growth = append(g.Comparison.Growth, growth(before, after)...)
}

// growth returns the functions whose own time an event has grown by more than
// the profiler's sampling explains, the greatest growth first.
func growth(before, after *figures.Cell) (grown []figures.Growth) {
	if before.CPU == nil || after.CPU == nil || before.Events <= 0 || after.Events <= 0 {
		return nil
	}
	const secondsPerSample, deviations, most = 0.01, 3, 5
	old := map[string]float64{}
	for _, f := range before.CPU.Functions {
		old[f.Name] = f.Self * float64(after.Events) / float64(before.Events)
	}
	for _, f := range after.CPU.Functions {
		// Counts of samples are Poisson, so their variance is their mean.
		gain, variance := f.Self-old[f.Name], (f.Self+old[f.Name])*secondsPerSample
		if perEvent := 1e9 / float64(after.Events); gain > 0 && gain*gain > deviations*deviations*variance {
			grown = append(grown, figures.Growth{
				Cell: after.Name, Function: f.Name, Old: old[f.Name] * perEvent, New: f.Self * perEvent,
			})
		}
	}
	slices.SortFunc(grown, func(a, b figures.Growth) int { return cmp.Compare(b.New-b.Old, a.New-a.Old) })
	return grown[:min(len(grown), most)]
}
