package properties

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leanovate/gopter"

	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/properties/internal/cases"
	"github.com/keystress/keystress/properties/internal/search"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/properties/watch"
	"github.com/keystress/keystress/reports"
)

// DefaultCases is the length of a [Suite] that is given no other.
const DefaultCases = 1600

const defaultShrinkBudget = 10 * time.Second

// A Suite is a campaign of generated cases. Its cases follow from Seed and
// Shard alone; Cases and Budget only say where it stops.
type Suite struct {
	Target
	Seed uint64
	// Cases and Budget end the campaign, whichever comes first. With neither, it
	// runs DefaultCases, and up to ten times as many while a witness is missing,
	// so that its verdict does not depend on the speed of the machine.
	Cases  int
	Budget time.Duration
	Shard  Shard
	// Only, if set, keeps to the cases that are aimed at one promise.
	Only promise.Promise
	// Short leaves out the few large cases, and does without their witness.
	Short bool
	// ShrinkBudget bounds the time spent on a failure: 10 s by default.
	ShrinkBudget time.Duration
	// Progress, if set, is told the number of cases after each.
	Progress func(cases int64)

	// stretch goes on past Cases while a witness is missing.
	stretch bool
}

// A Shard is part Index, from 1, of a campaign that is split into Count parts.
// No two parts share a case. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// UnmarshalText reads a shard such as "2/8".
func (s *Shard) UnmarshalText(text []byte) error {
	_, _ = fmt.Sscanf(string(text), "%d/%d", &s.Index, &s.Count) // printing it back shows any fault
	if s.String() != string(text) || s.Index < 1 || s.Index > s.Count {
		return fmt.Errorf("%q is not a shard such as 2/8, which counts from 1", text)
	}
	return nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", max(s.Index, 1), max(s.Count, 1)) }

func (s Suite) families() []cases.Family {
	return slices.DeleteFunc(slices.Clone(cases.Families), func(f cases.Family) bool {
		return s.Only != "" && f.Promise != s.Only || s.Subject != nil && !slices.Contains(subjectPromises, f.Promise)
	})
}

func (s Suite) promises() (promises []promise.Promise) {
	for _, family := range s.families() {
		promises = append(promises, family.Promise)
	}
	return promises
}

// Run runs cases until one fails or the campaign ends. If a case cannot be run
// or ctx is done, it returns the error with the findings so far.
func (s Suite) Run(ctx context.Context) (*Findings, error) {
	findings, families := new(Findings), s.families()
	if len(families) == 0 {
		return findings, fmt.Errorf("no cases are aimed at %q; choose from %v", s.Only, Suite{Target: s.Target}.promises())
	}
	if s.Cases == 0 && s.Budget == 0 {
		s.Cases, s.stretch = DefaultCases, true
	}
	start := time.Now()
	for i := 0; findings.Failure == nil && s.wants(i, findings) && (s.Budget == 0 || time.Since(start) < s.Budget); i++ {
		family, round := families[i%len(families)], i/len(families)
		seed := search.Seed(s.Seed, string(family.Promise), round*max(s.Shard.Count, 1)+max(s.Shard.Index, 1)-1)
		err := s.search(ctx, findings, seed, cmp.Or(s.ShrinkBudget, defaultShrinkBudget), func(p *gopter.GenParameters) *script.Case {
			c := family.Generate(p.Rng, round, !s.Short)
			// No family for a Subject has cleanup of its own.
			c.Background = c.Background || s.Subject != nil && round%4 == 3
			return s.Dialect.adapt(c)
		})
		if err != nil {
			return findings, err
		}
		if s.Progress != nil {
			s.Progress(findings.Cases)
		}
	}
	return findings, nil
}

// wants reports whether the campaign has room for the case with an index.
func (s Suite) wants(index int, f *Findings) bool {
	if s.Cases == 0 || index < s.Cases {
		return true
	}
	return s.stretch && index < 10*s.Cases && slices.ContainsFunc(s.families(), func(family cases.Family) bool {
		return slices.ContainsFunc(s.hazards(family.Promise), func(h promise.Hazard) bool { return f.Witnesses[h] == 0 })
	})
}

// hazards returns those that the suite must witness for a promise to pass.
func (s Suite) hazards(p promise.Promise) []promise.Hazard {
	return slices.DeleteFunc(p.Hazards(), func(h promise.Hazard) bool {
		return s.Short && h == promise.LoopOverHugeMap || s.Subject != nil && !slices.Contains(subjectHazards, h)
	})
}

// Judge sets a result's verdict, and its promises with their witnesses.
func (s Suite) Judge(result *reports.Result, f *Findings) {
	promises := s.promises()
	if s.Subject == nil {
		promises = append(promises, promise.NoPanic, promise.NoHang, promise.NoLeak, promise.NoRace)
	}
	var unseen []string
	for _, p := range promises {
		row := f.Witnesses.Report(result, p, s.hazards(p))
		row.Verdict = reports.Pass
		for _, h := range row.Hazards {
			if result.Witnesses[h.Name] == 0 {
				row.Verdict, unseen = reports.Inconclusive, append(unseen, h.Name)
			}
		}
		switch {
		case f.Failure != nil && f.Failure.Violation.Promise == p:
			row.Verdict = reports.Fail
		case p == promise.NoRace && !watch.RaceDetector:
			row.Verdict = reports.Unchecked
		case f.Failure != nil || f.Cases == 0:
			row.Verdict = reports.Inconclusive
		}
		result.Promises = append(result.Promises, row)
	}
	switch {
	case f.Failure != nil:
		result.Verdict, result.Reason = reports.Fail, f.Failure.Violation.Problem
		result.Violations = append(result.Violations, f.Failure.Report())
	case len(unseen) > 0:
		result.Verdict, result.Reason = reports.Inconclusive, "the campaign ended before it had witnessed "+strings.Join(unseen, ", ")
	default:
		result.Verdict = reports.Pass
	}
}
