// Package bench times a matrix of runs.
//
// Every repeat is a fresh process, so that none inherits another's heap or
// caches, and the cells alternate, so that a machine that slows down slows them
// all. Each cell is first run with every answer checked, which also warms the
// machine up; each timed repeat must then give that run's digest.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/compare"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Runner carries out "keystress run" with some flags, and returns its result.
// A broken promise is a result, not an error. [Process] makes the usual one.
type Runner func(context.Context, settings.Flags) (*reports.Result, error)

// A Plan is a benchmark.
type Plan struct {
	Matrix
	Repeats int
	Run     Runner
	// Baseline, if set, runs another build, which alternates with this one and
	// is compared with it. It does not get the matrix's fault.
	Baseline   Runner
	Thresholds compare.Thresholds
	// MaxRepeats bounds the repeats of a cell whose comparison with the baseline
	// needs more than Repeats. Zero means eight times Repeats.
	MaxRepeats int

	// Reference is the backend that gives the right digest for an external one,
	// if the matrix has no other.
	Reference harness.Backend
	// NoVerify checks no answer.
	NoVerify bool
	// Profiles are taken of one more run of each cell, which is not timed.
	Profiles []string
	// Progress, if set, is told how many timed runs are done. They can come to more
	// than [Plan.Runs], if repeats are added.
	Progress func(runs int64)
}

// Runs returns the number of timed runs, before any repeat is added.
func (p Plan) Runs() int { return p.Repeats * len(p.variants(new(figures.Bench))) }

// Measure runs the plan and completes a result. If a run cannot be carried out or
// ctx is done, it returns the error, and the result has what was done by then.
func (p Plan) Measure(ctx context.Context, result *reports.Result) error {
	b := benchmark{Plan: p, result: result, digests: map[string]string{}, warm: map[string]bool{}}
	result.Bench = new(figures.Bench)
	b.doubts.Unchecked = p.NoVerify
	err := b.measure(ctx)
	switch {
	case err == nil && p.Baseline != nil:
		b.judgeAgainstBaseline()
	case err == nil || errors.Is(err, errBroken):
		err = nil
		verdict.Judge(result, b.doubts)
	default:
		verdict.Abort(ctx, result, err)
	}
	result.Seconds = time.Since(result.Started).Seconds()
	return err
}

// errBroken ends a benchmark whose result has been given a violation.
var errBroken = errors.New("a promise is broken")

type benchmark struct {
	Plan
	result *reports.Result
	doubts verdict.Doubts
	// digests holds the right one for each load, and warm the cells that have had
	// their first run.
	digests map[string]string
	warm    map[string]bool
	// timed counts the timed runs.
	timed int64
	// traceNoted is set once the result has what a run found in the trace, such as bad rows.
	traceNoted bool
}

// A variant is one cell of one build.
type variant struct {
	config harness.Config
	run    Runner
	into   *[]figures.Cell
	// name is the cell's, once it has been run.
	name     string
	fixed    *figures.FixedRun
	baseline bool
}

func (b *benchmark) measure(ctx context.Context) error {
	variants := b.variants(b.result.Bench)
	if err := b.prepare(ctx, variants); err != nil {
		return err
	}
	if err := b.repeat(ctx, variants); err != nil {
		return err
	}
	b.result.Bench.Versus = b.comparisons(variants)
	return b.profile(ctx, variants)
}

func (p Plan) variants(into *figures.Bench) (variants []*variant) {
	for _, c := range p.cells() {
		variants = append(variants, &variant{config: c, run: p.Run, into: &into.Cells})
		if p.Baseline != nil {
			c.Fault = nil
			variants = append(variants, &variant{config: c, run: p.Baseline, into: &into.Baseline, baseline: true})
		}
	}
	return variants
}

// start runs a configuration once. It fails unless that comes to its end.
func (b *benchmark) start(ctx context.Context, v *variant, c harness.Config) (*reports.Result, error) {
	flags := c.Flags()
	settings.AddFlag(&flags, "state-dir", c.Resources.Dir)
	what := cmp.Or(c.Workload.Name, "the job") + " on " + c.Backend.Name
	if v.baseline {
		what = "the baseline's " + what
	} else {
		settings.AddFlag(&flags, "case-dir", c.CaseDir)
	}
	r, err := v.run(ctx, flags)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", what, err)
	case r.Verdict == reports.Fail && !v.baseline:
		b.result.Promises = r.Promises
		b.result.Witnesses = r.Witnesses
		return nil, b.broken(what+": "+r.Reason, r.Violations...)
	case r.Run == nil || r.Events == 0 || r.Verdict.ExitStatus() != 0 && r.Verdict != reports.Inconclusive:
		return nil, fmt.Errorf("%s: %s", what, r.Reason)
	}
	if c.Trace != nil && !v.baseline && !b.traceNoted {
		b.traceNoted = true
		b.result.SkippedRows = r.SkippedRows
		b.result.Notes = append(b.result.Notes, r.Notes...)
	}
	return r, nil
}

func (b *benchmark) broken(reason string, violations ...reports.Violation) error {
	b.doubts.Failure = reason
	b.result.Violations = violations
	return errBroken
}

func (b *benchmark) addNote(note string) {
	if !slices.Contains(b.result.Notes, note) {
		b.result.Notes = append(b.result.Notes, note)
	}
}

func (b *benchmark) timeEach(ctx context.Context, variants []*variant) error {
	for _, v := range variants {
		if err := b.time(ctx, v); err != nil {
			return err
		}
		b.timed++
		if b.Progress != nil {
			b.Progress(b.timed)
		}
	}
	return nil
}

func (b *benchmark) time(ctx context.Context, v *variant) error {
	r, err := b.start(ctx, v, v.config)
	if err != nil {
		return err
	}
	if v.config.FlinkJob != nil && r.Verdict == reports.Inconclusive {
		b.doubts.Incomplete = r.Reason
	}
	cell := compare.CellOf(r)
	v.name = cell.Name
	if r.Rate != nil && !r.Rate.Held {
		b.addNote(cell.Name + " did not always hold the rate, so its latency is mostly backlog")
	}
	if !v.config.NoVerify && r.CheckedKeyShare < 1 {
		return fmt.Errorf("%s could not check every key", cell.Name)
	}
	if want := b.digests[loadOf(v.config)]; want != "" && r.Digest != want && !v.baseline {
		violation := reports.Violation{
			Promise: string(promise.ModelAgreement), Problem: "a timed run gave other outputs than the checked run",
			Where: cell.Name, Expected: "digest " + want, Actual: "digest " + r.Digest, Replay: r.Repeat,
		}
		return b.broken(cell.Name+": "+violation.Problem, violation)
	}
	cell.FixedRun = v.fixed
	*v.into, err = compare.Add(*v.into, cell)
	return err
}

func (v *variant) cell() *figures.Cell {
	return &(*v.into)[slices.IndexFunc(*v.into, func(c figures.Cell) bool { return c.Name == v.name })]
}

func (b *benchmark) profile(ctx context.Context, variants []*variant) error {
	for _, v := range variants {
		c := v.config
		c.Profiles = b.Profiles
		if len(c.Profiles) == 0 || c.Backend.External != nil && c.FlinkJob == nil {
			continue
		}
		r, err := b.start(ctx, v, c)
		if err != nil {
			return err
		}
		cell := v.cell()
		cell.CPU, cell.Heap = r.CPU, r.Heap
		cell.Profiles = r.Profiles
		for i, p := range cell.Profiles {
			cell.Profiles[i].File = v.fileName() + "." + p.File
		}
	}
	return nil
}

var unfitForFile = regexp.MustCompile(`[^\w=%.-]`)

func (v *variant) fileName() string {
	name := unfitForFile.ReplaceAllString(v.name, "_")
	if v.baseline {
		return "baseline_" + name
	}
	return name
}
