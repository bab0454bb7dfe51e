// Package store is the subject that holds a store with a TTL and a janitor of its
// own to its promises.
//
// Each case (package scenario) goes to a new process, a re-executed test binary,
// which runs it (package drive) and judges the calls (package history).
// So a hang, a fatal error or a janitor that cannot be stopped costs one
// case and touches no other.
package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Subject is the [campaign.Subject] of one store.
type Subject struct {
	// Execute runs a task on a fresh store. Several may run at once.
	Execute func(context.Context, drive.Task) (drive.Result, error)
	Traits  scenario.Traits
	// Pauses allows the cases that make the janitor late, which take seconds of real time.
	Pauses bool

	// probed is what the first opening of the store has shown, or nil before that.
	probed *drive.Result
}

// Aims implements [campaign.Subject]. Every case is judged for every promise.
func (*Subject) Aims() []promise.Promise { return nil }

// Promises implements [campaign.Subject].
func (s *Subject) Promises() []reports.Promise {
	var offers scenario.Offers
	if s.probed != nil {
		offers = s.probed.Offers
	}
	evictsUntold := s.Traits.Evicts && !offers.OnEvict
	callsInScan := offers.Scan && s.Traits.CallsInScan
	// Only the fake clock can place a read within a millisecond of a deadline.
	exact := !s.Traits.RealClock

	retention := verdict.Row(promise.Retention, slices.Concat(
		when(true, history.ReadLive, history.ReadRevived), when(exact, history.ReadLastMoment),
		when(offers.Touch, history.ReadAfterTouch), when(offers.GetOrLoad, history.ValueLoaded),
		verdict.Optional(when(offers.OnEvict, history.EntryEvicted)...), verdict.Optional(history.ReadAfterPause))...)
	scans := verdict.Row(promise.Scans, slices.Concat(
		when(true, history.EntryListed, history.ListedBesideCalls), when(callsInScan, history.ExpiredDuringScan),
		when(callsInScan && !evictsUntold, history.ListedWhileWritten))...)
	reclaiming := verdict.Row(promise.Reclaiming, history.OverdueCounted)
	reopening := verdict.Row(promise.Reopening, history.ReadAfterReopen)
	if evictsUntold {
		retention = verdict.UncheckedRow(promise.Retention, "the store has the trait Evicts, and no OnEvict")
	}
	if !offers.Scan && !offers.Lists {
		scans = verdict.UncheckedRow(promise.Scans, "it needs Scan, Keys or Values")
	}
	if !offers.Held || s.Traits.ReclaimWithin == 0 {
		reclaiming = verdict.UncheckedRow(promise.Reclaiming, "it needs Held and the trait ReclaimWithin")
	}
	if !s.Traits.Durable {
		reopening = verdict.UncheckedRow(promise.Reopening, "it needs the trait Durable")
	}
	return []reports.Promise{
		verdict.Row(promise.Isolation, history.ValueTraced),
		verdict.Row(promise.Deletion, history.ReadAfterDelete),
		verdict.Row(promise.LatestWrite,
			append(when(offers.Update, history.ValueUpdated), history.ReadAfterOverwrite)...),
		verdict.Row(promise.TTLVisibility, append(when(exact, history.ReadJustExpired), history.ReadExpired)...),
		retention, scans, reclaiming, reopening,
		verdict.Row(promise.NoError, history.CallReturned),
		verdict.Row(promise.NoPanic, history.CallReturned),
		verdict.Row(promise.NoHang, history.ConcurrentCall),
		verdict.Row(promise.NoLeak, history.Closed),
		watch.RaceRow(history.ConcurrentCall),
	}
}

func when(applies bool, hazards ...reports.Hazard) []reports.Hazard {
	if !applies {
		return nil
	}
	return hazards
}

// probe opens the store once, to learn what it offers and to refuse a server on the
// fake clock. Whatever else goes wrong in it, the cases find too.
func (s *Subject) probe(ctx context.Context) error {
	if s.probed != nil {
		return nil
	}
	result, err := s.Execute(ctx, drive.Task{Case: scenario.Case{Steps: []scenario.Step{{Op: scenario.Probe}}}})
	if err == nil {
		s.probed = &result
	}
	return err
}

// Generate implements [campaign.Subject].
func (s *Subject) Generate(ctx context.Context, draw campaign.Draw) (scenario.Case, error) {
	if err := s.probe(ctx); err != nil {
		return scenario.Case{}, err
	}
	profile := scenario.Profile{
		Traits: s.Traits, Offers: s.probed.Offers, Pauses: s.Pauses && !s.probed.NeedsFakeClock && drive.CanPause(),
	}
	return scenario.Generate(ctx, profile, draw.Round, draw.Seed)
}

// Waits implements [campaign.Waiter].
func (*Subject) Waits(c scenario.Case) bool { return c.RealTime > 0 }

// Run implements [campaign.Subject].
func (s *Subject) Run(ctx context.Context, c scenario.Case, _ *verdict.Violation) (campaign.Outcome, error) {
	if err := s.probe(ctx); err != nil {
		return campaign.Outcome{}, err
	}
	run := s.runAlone
	if s.Traits.RealClock {
		run = s.runShared
	}
	result, err := run(ctx, c)
	if err != nil {
		return campaign.Outcome{}, err
	}
	for _, v := range result.Violations {
		// A run that was cut off leaves no record of what other goroutines were doing.
		cutOff := v.Promise == promise.NoHang || v.Promise == promise.NoPanic && c.Concurrent()
		if cutOff || len(v.Timeline) == 0 {
			v.Detail = section("The case", c.Lines()) + v.Detail
		}
	}
	racy := c.Concurrent() || c.RealTime > 0
	return campaign.Outcome{Violations: result.Violations, Witnesses: result.Witnesses, Racy: racy}, nil
}

// runAlone runs a case on a store that no other case sees.
func (s *Subject) runAlone(ctx context.Context, c scenario.Case) (drive.Result, error) {
	result, err := s.Execute(ctx, drive.Task{Case: c})
	// An adapter for the fake clock may call synctest.Wait, which no case on the real one can run.
	needsBubble := func(v *verdict.Violation) bool { return strings.Contains(v.Problem, "is not in a bubble") }
	if c.RealTime > 0 && slices.ContainsFunc(result.Violations, needsBubble) {
		return drive.Result{}, err
	}
	return result, err
}

// runShared runs a case under a key prefix of its own, and sees to it that its keys are removed.
func (s *Subject) runShared(ctx context.Context, c scenario.Case) (drive.Result, error) {
	task := drive.Task{Case: c, Prefix: "keystress" + strings.ToLower(rand.Text()[:10])}
	result, err := s.Execute(ctx, task)
	if result.Removed {
		return result, err
	}
	// The process has hung, died or been stopped. Another one can still reach the server.
	task.OnlyRemove = true
	removal, removalErr := s.Execute(context.WithoutCancel(ctx), task)
	if removalErr != nil || !removal.Removed {
		left := &verdict.Violation{
			Promise: promise.NoError, Situation: "keys-left",
			Problem: fmt.Sprintf("keys that start with %q could not be deleted from the store", task.Prefix),
		}
		result.Violations = append(result.Violations, left)
	}
	return result, err
}

func section(title string, lines []string) string {
	const most = 30
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("(%d more lines; the saved file has the whole case)",
			len(lines)-most))
	}
	return fmt.Sprintf("%s:\n  %s\n\n", title, strings.Join(lines, "\n  "))
}

// Simpler implements [campaign.Subject].
func (*Subject) Simpler(c scenario.Case) iter.Seq[scenario.Case] { return scenario.Simpler(c) }

// Size implements [campaign.Subject].
func (*Subject) Size(c scenario.Case) int { return c.Size() }
