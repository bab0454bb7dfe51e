// Package storecheck holds a store with a TTL and a janitor of its own to its
// promises. It is the core of properties.TestStore.
//
// A [Campaign] generates cases (package scenario) and gives each to a new
// process, a re-executed test binary, which runs it on a fake clock (package
// drive) and judges the calls (package history). So a hang, a fatal error or a
// janitor that cannot be stopped costs one case and touches no other. The
// campaign keeps a case for each kind of finding, and shrinks them at the end.
package storecheck

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/properties/internal/search"
	"github.com/keystress/keystress/properties/internal/storecheck/drive"
	"github.com/keystress/keystress/properties/internal/storecheck/history"
	"github.com/keystress/keystress/properties/internal/storecheck/scenario"
	"github.com/keystress/keystress/properties/promise"
)

// A Campaign is a search for every promise that a store breaks.
type Campaign struct {
	// Execute runs a case on a fresh store.
	Execute func(context.Context, scenario.Case) (drive.Result, error)
	Traits  scenario.Traits
	Waivers Waivers
	Seed    uint64
	// Cases is how many cases to run, unless Budget gives a time to run for.
	// More are run while a promise lacks witnesses.
	Cases  int
	Budget time.Duration
	// ShrinkBudget is shared by all findings.
	ShrinkBudget time.Duration
}

// A Failure is a finding with a case that shows it.
type Failure struct {
	history.Finding
	Case scenario.Case `json:"case"`
	// Flaky is set if the case does not fail every time.
	Flaky bool `json:"flaky,omitempty"`
	// Seen is how many cases showed the finding.
	Seen int `json:"-"`
	// After is how long the search took to come to the first of them.
	After time.Duration `json:"-"`
}

// A Report is what a campaign showed.
type Report struct {
	Cases int
	// CutShort is set if hangs took so long that the remaining cases were not run.
	CutShort bool

	traits    scenario.Traits
	offers    drive.Offers
	witnesses history.Witnesses
	failures  map[string]*Failure
	began     time.Time
}

func (c Campaign) newReport() *Report {
	return &Report{traits: c.Traits, witnesses: history.Witnesses{}, failures: map[string]*Failure{}, began: time.Now()}
}

// Failures returns one failure for each name of finding, in order of name.
func (r *Report) Failures() []*Failure {
	return slices.SortedFunc(maps.Values(r.failures), func(a, b *Failure) int { return strings.Compare(a.Name(), b.Name()) })
}

// Run searches and shrinks. With an error it returns what was found until then.
func (c Campaign) Run(ctx context.Context) (*Report, error) {
	// A store that hangs in every case must not take minutes to say so.
	const hangAllowance = 8 * time.Second
	report := c.newReport()
	for hung := time.Duration(0); c.wantsMore(report) && !report.CutShort; {
		began := time.Now()
		result, err := c.explore(ctx, report)
		if err != nil {
			return report, err
		}
		if slices.ContainsFunc(result.Findings, func(f history.Finding) bool { return f.Promise == promise.NoHang }) {
			hung += time.Since(began)
			report.CutShort = hung > max(hangAllowance, c.Budget)
		}
	}
	c.shrinkAll(ctx, report)
	return report, ctx.Err()
}

func (c Campaign) wantsMore(report *Report) bool {
	const overtime = 3
	if time.Since(report.began) < c.Budget || c.Budget == 0 && report.Cases < c.Cases {
		return true
	}
	return report.Cases < overtime*c.Cases && slices.ContainsFunc(report.Verdicts(), Verdict.Inconclusive)
}

// explore generates and runs the next case.
func (c Campaign) explore(ctx context.Context, report *Report) (drive.Result, error) {
	next, err := scenario.Generate(ctx, c.Traits, report.Cases, search.Seed(c.Seed, "store", report.Cases))
	if err != nil {
		return drive.Result{}, err
	}
	return c.try(ctx, report, next)
}

func (c Campaign) try(ctx context.Context, report *Report, next scenario.Case) (drive.Result, error) {
	result, err := c.Execute(ctx, next)
	if err != nil {
		return result, fmt.Errorf("case %d: %w", report.Cases+1, err)
	}
	report.Cases++
	if result.Offers != (drive.Offers{}) { // a process that died says nothing
		report.offers = result.Offers
	}
	for hazard, n := range result.Witnesses {
		report.witnesses[hazard] += n
	}
	for _, finding := range result.Findings {
		report.keep(finding, next)
	}
	return result, nil
}

// keep holds on to the case that will shrink best.
func (r *Report) keep(finding history.Finding, c scenario.Case) {
	failure := r.failures[finding.Name()]
	if failure == nil {
		failure = &Failure{After: time.Since(r.began)}
		r.failures[finding.Name()] = failure
	}
	if failure.Seen++; failure.Seen == 1 || c.Cost() < failure.Case.Cost() {
		failure.Finding, failure.Case = finding, c
	}
}

// Replay runs a saved case until it shows its finding again. A seed does not
// fix the order of goroutines, so that may take many tries.
func (c Campaign) Replay(ctx context.Context, saved *Failure) (*Report, error) {
	tries := 10
	if saved.Flaky || saved.Case.Concurrent() {
		tries = 300
	}
	report := c.newReport()
	for report.Cases < tries && report.failures[saved.Name()] == nil {
		if _, err := c.try(ctx, report, saved.Case); err != nil {
			return report, err
		}
	}
	return report, nil
}
