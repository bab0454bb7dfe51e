// Package backend is the subject whose cases are scripts of calls on keyed state.
// They run on keystress's runtime over a state backend, or on an external runtime
// such as Flink's, and the reference model checks every answer.
package backend

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend/cases"
	"github.com/keystress/keystress/internal/subject/backend/runner"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// DefaultCases is the usual length of a campaign over all promises.
const DefaultCases = 1000

// A Failure is a violation with a script that shows it.
type Failure = campaign.Failure[*script.Case]

// A Subject is a [campaign.Subject]: the runtime over a Backend, or an External one.
type Subject struct {
	Backend engines.Factory
	// Dir is where the backend may put its files.
	Dir string
	// Fault is planted in the runtime's job, to see the checks fail.
	Fault *fault.Fault

	External   script.Runtime
	Deviations Deviations

	// Short leaves out the large and extreme cases, and does without their witnesses.
	Short bool
}

// Of an external runtime the model is told only the answers. It sees no sweep and
// audits no storage, so these are all that can be put to the test.
var (
	externalPromises = []promise.Promise{
		promise.ModelAgreement, promise.Isolation, promise.TTLVisibility, promise.Loops,
	}
	externalHazards = []hazard.Hazard{
		hazard.Read, hazard.KindAndSetting,
		hazard.HostileBytes, hazard.PrefixKeys, hazard.EqualHashes,
		hazard.Expiry, hazard.ReadBeforeDeadline, hazard.ReadAtDeadline, hazard.ReadAfterDeadline,
		hazard.ExpiredReturned, hazard.ReadStamped, hazard.ExtremeTTL,
		hazard.LoopStep, hazard.WriteDuringLoop, hazard.LoopOverPages, hazard.LoopOverHugeMap,
	}
)

// Aims implements [campaign.Subject].
func (s Subject) Aims() []promise.Promise {
	if s.External != nil {
		return externalPromises
	}
	var aims []promise.Promise
	for _, family := range cases.Families {
		aims = append(aims, family.Promise)
	}
	return aims
}

// Promises implements [campaign.Subject].
func (s Subject) Promises() []reports.Promise {
	var rows []reports.Promise
	for _, p := range s.Aims() {
		hazards := slices.DeleteFunc(hazard.Of(p), func(h hazard.Hazard) bool {
			return s.Short && h == hazard.LoopOverHugeMap || s.External != nil && !slices.Contains(externalHazards, h)
		})
		rows = append(rows, verdict.Row(p, hazard.Describe(hazards...)...))
	}
	if s.External != nil {
		return rows
	}
	return append(rows,
		verdict.Row(promise.NoPanic), verdict.Row(promise.NoHang), verdict.Row(promise.NoLeak), watch.RaceRow())
}

// Generate implements [campaign.Subject].
func (s Subject) Generate(_ context.Context, draw campaign.Draw) (*script.Case, error) {
	i := slices.IndexFunc(cases.Families, func(f cases.Family) bool { return f.Promise == draw.Aim })
	c := cases.Families[i].Generate(draw.Rng, draw.Round, s.reach())
	// No family for an external runtime has cleanup of its own.
	c.Background = c.Background || s.External != nil && draw.Round%4 == 3
	return s.Deviations.adapt(c), nil
}

// reach leaves the extreme cases out where each call is ten times as slow, or more.
func (s Subject) reach() cases.Reach {
	switch {
	case s.Short:
		return cases.Medium
	case s.External != nil || watch.RaceDetector:
		return cases.Large
	}
	return cases.Extreme
}

// Run implements [campaign.Subject]. It checks each answer against the model and
// against the case's wants.
func (s Subject) Run(ctx context.Context, c *script.Case, seeking *verdict.Violation) (campaign.Outcome, error) {
	if seeking != nil && seeking.Promise == promise.NoRace {
		return campaign.Outcome{}, campaign.ErrStuck // the detector reports each race once
	}
	ran, met, err := s.Deviations.run(ctx, c, s.options(seeking))
	outcome := campaign.Outcome{Witnesses: ran.Witnesses.Witnesses(), Unreached: ran.Unreached}
	for _, d := range s.Deviations.Differences {
		if slices.Contains(met, d.Name) {
			outcome.Witnesses[d.Witness()]++
		}
	}
	if ran.Violation != nil {
		outcome.Violations = []*verdict.Violation{ran.Violation}
	}
	return outcome, err
}

func (s Subject) options(seeking *verdict.Violation) runner.Options {
	options := runner.Options{Backend: s.Backend, External: s.External, Dir: s.Dir, Fault: s.Fault}
	if seeking != nil && seeking.Promise == promise.NoHang {
		options.Patience = 100 * time.Millisecond // once a hang is known, each look for it can be brief
	}
	return options
}

// Narrate implements [campaign.Narrator]. It leaves no timeline if the case does not fail again.
func (s Subject) Narrate(ctx context.Context, f *Failure) {
	const tries = 8
	options := s.options(f.Violation)
	options.Narrate, options.Expected = true, f.Violation
	for i := 0; i < tries && f.Violation.Promise != promise.NoRace; i++ {
		ran, _, err := s.Deviations.run(ctx, f.Case, options)
		if err != nil {
			return
		}
		if v := ran.Violation; v != nil && v.Promise == f.Violation.Promise {
			// A hang's first report has the wait that proved it.
			if v.Promise != promise.NoHang {
				f.Violation = v
			}
			f.Violation.Timeline, f.Violation.Setup = ran.Timeline, runner.Setup(f.Case)
			return
		}
		f.Flaky = true
	}
}

// Simpler implements [campaign.Subject].
func (Subject) Simpler(c *script.Case) iter.Seq[*script.Case] { return cases.Simpler(c) }

// Size implements [campaign.Subject].
func (Subject) Size(c *script.Case) int { return c.Size() }

// Encode implements [campaign.Subject].
func (Subject) Encode(f *Failure) (name string, data []byte, err error) {
	c := *f.Case
	c.Name = fmt.Sprintf("%s: %s", f.Violation.Promise, f.Violation.Problem)
	var text bytes.Buffer
	err = script.Write(&text, &c)
	return f.Violation.Name(), text.Bytes(), err
}

// Load implements [campaign.Subject].
func (Subject) Load(path string) ([]campaign.Saved[*script.Case], error) {
	all, err := script.ReadFile(path)
	var saved []campaign.Saved[*script.Case]
	for _, c := range all {
		saved = append(saved, campaign.Saved[*script.Case]{Case: c, Title: c.Name})
	}
	// A saved failure is named for what went wrong, which is no title for a case that now passes.
	if len(saved) == 1 && isFailureName(saved[0].Title) {
		saved[0].Title = filepath.Base(path)
	}
	return saved, err
}

func isFailureName(name string) bool {
	broken, _, found := strings.Cut(name, ": ")
	return found && promise.Promise(broken).Statement() != ""
}
