package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/sample"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/scratch"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// Verify searches for broken promises in each operator of a job. With an error it
// returns a result only if the search had begun.
func Verify(ctx context.Context, o Options, search suite.Search) (*reports.Result, error) {
	flags := o.flags()
	settings.AddFlag(&flags, "only", search.Only)
	result := settings.NewResult(ctx, "verify", search.Seed, flags)
	s, stop, err := open(ctx, o, nil)
	if err != nil {
		return nil, err
	}
	defer stop()
	length := campaign.Length{Cases: search.Cases, Budget: search.Budget}
	s.schedule, err = newSchedule(s, search.Only, length != campaign.Length{})
	if err != nil {
		return nil, err
	}
	cases, err := campaign.New(s, campaign.Settings{
		Seed: search.Seed, Shard: search.Shard, Waivers: s.waivers, Progress: search.Progress,
	})
	if err != nil {
		return nil, err
	}
	if o.Listing != nil {
		if err := (&reports.Result{Job: s.listing()}).WriteJob(o.Listing); err != nil {
			return nil, err
		}
	}
	err = cases.Search(ctx, length)
	for _, f := range cases.Failures() {
		if f.Waiver == nil {
			suite.Save(s, f, o.CaseDir, func(file string) string {
				return o.WithArgs(o.Permissions().Command("replay", file))
			})
		}
	}
	cases.Judge(result)
	if err != nil && result.Verdict != reports.Fail {
		verdict.Abort(ctx, result, err)
	}
	settings.AddFlag(&flags, "seed", strconv.FormatUint(search.Seed, 10))
	settings.AddFlag(&flags, "shard", search.Shard)
	if s.schedule.endless {
		settings.AddFlag(&flags, "cases", result.Campaign.Cases) // that repeats exactly, where a budget would not
	}
	result.Repeat = o.WithArgs(flags.Command("verify"))
	result.Seconds = time.Since(result.Started).Seconds()
	return result, err
}

// open starts a job's JVMs, and learns what its records mean. They come from a saved case if there is one.
func open(ctx context.Context, o Options, saved *savedCase) (_ *Subject, stop func(), err error) {
	s := &Subject{launcher: &launcher{Options: o}, schedule: new(schedule)}
	s.waivers, err = o.waivers()
	if err := cmp.Or(err, checkJar(o.Jar)); err != nil {
		return nil, nil, err
	}
	s.installation, err = jvm.FindHost(ctx)
	if err != nil {
		return nil, nil, err
	}
	dir, err := scratch.Make(o.StateDir)
	if err != nil {
		return nil, nil, err
	}
	s.scratch = dir.Path
	stop = func() {
		s.stopAll()
		_ = dir.Close() // the next command reclaims what is left
	}
	err = s.start(ctx)
	if err == nil {
		err = s.learn(saved)
	}
	if err == nil {
		err = s.prepareOperators(ctx)
	}
	if err != nil {
		stop()
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	return s, stop, nil
}

// start has the JVMs start side by side.
func (s *Subject) start(ctx context.Context) (err error) {
	s.jar, err = s.launcher.start(ctx, s.Jar)
	if err == nil {
		s.elsewhere, err = s.launcher.start(ctx, s.Jar)
	}
	if err == nil && s.Baseline != "" {
		s.baseline, err = s.launcher.start(ctx, s.Baseline)
	}
	for i := 0; err == nil && i < len(s.started); i++ {
		err = s.started[i].await()
	}
	if err == nil && len(s.elsewhere.Operators) != len(s.jar.Operators) {
		return fmt.Errorf("the main of %s builds another graph each time", s.Jar)
	}
	return err
}

func (s *Subject) learn(saved *savedCase) (err error) {
	sources := s.jar.sources()
	if saved != nil {
		err = saved.fill(sources)
	} else {
		err = s.jar.readInputs(sources, s.Inputs)
	}
	for i := 0; err == nil && i < len(sources); i++ {
		if sources[i].File != "" {
			err = s.jar.checkRecords(sources[i])
		}
	}
	if err != nil {
		return err
	}
	s.sample, err = sample.Learn(s.jar.probe, sources, s.IDs)
	return err
}

// survey runs the sample and some variations of it, to see what states the operators declare.
func (s *Subject) survey(j *jar) (*host.Probe, error) {
	const variations = 8
	probe, err := j.play(s.sample.Events())
	random := rand.New(rand.NewPCG(0, 0))
	for last, i := probe, 0; err == nil; i++ {
		j.states = last.States
		if i == variations || len(s.sample.Sources) == 0 {
			return probe, nil
		}
		last, err = j.play(s.sample.Vary(random))
	}
	return nil, err
}

func (s *Subject) prepareOperators(ctx context.Context) error {
	survey, err := s.survey(s.jar)
	if err != nil {
		return err
	}
	s.elsewhere.states, s.elsewhere.entries = s.jar.states, s.jar.entries
	if s.baseline != nil {
		if err := s.prepareBaseline(); err != nil {
			return err
		}
	}
	for i, op := range s.jar.Operators {
		if op.Role == host.Runs || op.Role == host.Skipped {
			c, err := s.newChecked(ctx, i, survey)
			if err != nil {
				return fmt.Errorf("operator %q: %w", op.Name, err)
			}
			s.operators = append(s.operators, c)
		}
	}
	if len(s.operators) == 0 {
		return errors.New("the job has nothing between its sources and its sinks, so there is nothing to check")
	}
	return s.err()
}
