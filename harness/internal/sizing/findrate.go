package sizing

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Runner carries out one run, whose configuration need not have its defaults, and calls [Apply] on its result.
type Runner func(context.Context, settings.Config) (*reports.Result, error)

const (
	// trialTime is how long a rate is tried, unless the configuration has a duration.
	trialTime = 2 * time.Second
	// jarTrialTime is longer, since each trial of a Flink job starts a JVM that has yet to compile it.
	jarTrialTime = 30 * time.Second
	// precision is the ratio of a rate that is too high to one that is not, at which the search ends.
	precision = 1.05
	// leastTrial is the fewest events whose p99 is not simply the slowest.
	leastTrial = 100
)

// FindRate runs a load at full speed, and then searches for the highest rate that the job holds
// within its limits. The result has the verdicts of the first run, and the measurements of the
// run at the rate found.
func FindRate(ctx context.Context, c settings.Config, run Runner) (*reports.Result, error) {
	s := &search{Config: c, run: run}
	s.FindRate = false
	unlimited := s.Config
	unlimited.Limits = settings.Limits{}
	result, err := run(ctx, unlimited)
	if err != nil || !reachedItsEnd(result) {
		return result, err
	}
	last, err := s.bisect(ctx, result.EventsPerSecond)
	if err != nil || !reachedItsEnd(last) {
		return last, err
	}
	result.Run = cmp.Or(s.best, last).Run
	result.Notes = cmp.Or(s.best, last).Notes
	result.Checkpoints = cmp.Or(s.best, last).Checkpoints
	result.RateSearch = &s.RateSearch
	result.Repeat, result.Settings = c.Flags().Command("run"), c.Flags().Settings()
	if c.FlinkJob != nil {
		result.Repeat = c.FlinkJob.WithArgs(result.Repeat)
	}
	s.judge(result)
	result.Seconds = time.Since(result.Started).Seconds()
	return result, nil
}

type search struct {
	settings.Config
	run Runner
	figures.RateSearch
	// best is the run at the highest rate that was not too high.
	best *reports.Result
}

// bisect returns the last trial. It ends early at one that fails for another cause than its rate.
func (s *search) bisect(ctx context.Context, fullSpeed float64) (last *reports.Result, err error) {
	// Below this, a trial would have too few events.
	lowest := roundRate(leastTrial / s.trialSeconds())
	tooHigh := math.Inf(1)
	for rate := max(fullSpeed, lowest); ; {
		rate = roundRate(rate)
		last, err = s.try(ctx, rate)
		if err != nil || !reachedItsEnd(last) {
			return last, err
		}
		if rate > s.Highest {
			tooHigh = rate
		}
		switch {
		case tooHigh <= max(precision*s.Highest, s.Highest+1), s.Highest == 0 && rate <= lowest:
			return last, nil
		case s.Highest > 4*fullSpeed:
			return last, nil // only an input too short to fall behind on gets here
		case s.Highest == 0:
			rate = max(rate/4, lowest)
		case math.IsInf(tooHigh, 1):
			rate *= 1.5
		default:
			rate = math.Sqrt(s.Highest * tooHigh)
		}
	}
}

// roundRate returns a whole number of three digits at most, but for zeros.
func roundRate(rate float64) float64 {
	unit := max(math.Pow(10, math.Floor(math.Log10(rate))-2), 1)
	return max(math.Round(rate/unit)*unit, 1)
}

func (s *search) trialSeconds() float64 {
	if s.FlinkJob != nil {
		return cmp.Or(s.Duration, jarTrialTime).Seconds()
	}
	return cmp.Or(s.Duration, trialTime).Seconds()
}

func (s *search) try(ctx context.Context, rate float64) (*reports.Result, error) {
	c := s.Config
	c.Limits = settings.Limits{}
	c.Rate, c.Duration = rate, 0
	c.Load.Events = int64(math.Ceil(rate * s.trialSeconds()))
	result, err := s.run(ctx, c)
	if err != nil || !reachedItsEnd(result) {
		return result, err
	}
	trial := figures.Trial{Rate: rate, Problem: s.problem(result.Run)}
	if result.Latency != nil {
		trial.P99 = result.Latency.P99
	}
	s.Trials = append(s.Trials, trial)
	if trial.Problem == "" {
		s.Highest, s.best = rate, result
	}
	return result, nil
}

// problem says why a trial's rate is too high, or returns "".
func (s *search) problem(run *reports.Run) string {
	if run.Rate == nil || !run.Rate.Held {
		return "the job fell behind"
	}
	ceilings := s.Limits
	ceilings.MinRate = 0
	for _, l := range limitsOf(run, ceilings, eventualBytes(run)) {
		if v := l.violation(); v != nil {
			return v.Problem
		}
	}
	return ""
}

// eventualBytes returns the size that the state will come to, since a trial is too short to fill a TTL.
func eventualBytes(run *reports.Run) int64 {
	if run.Sizing == nil || run.Sizing.Projection == nil {
		return peakBytes(run)
	}
	return max(peakBytes(run), run.Sizing.Projection.Bytes)
}

func (s *search) judge(result *reports.Result) {
	enforce(result, s.Limits, eventualBytes(result.Run))
	if s.best != nil || result.Verdict == reports.Fail {
		return
	}
	lowest := s.Trials[len(s.Trials)-1]
	v := verdict.Violation{
		Promise: promise.MinRate,
		Problem: fmt.Sprintf("even at %s events/s, %s", display.Count(lowest.Rate), lowest.Problem),
	}
	result.Violations = append(result.Violations, v.Report())
	verdict.Judge(result, verdict.Doubts{Failure: v.Problem})
}
