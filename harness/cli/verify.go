package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keystress/keystress/harness/flink"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// caseFlags say what cases run on.
type caseFlags struct {
	Backend  string `default:"${backend}" help:"One of: ${backends}."`
	Fault    string `placeholder:"NAME" help:"Plant a fault, to see the checks fail; \"keystress list\" names them."`
	StateDir string `placeholder:"DIR" help:"Where a disk backend keeps its files while it runs."`
	outputFlags
}

func (f *caseFlags) run(in *invocation, command func(suite.Target) (*reports.Result, error)) (err error) {
	c := suite.Target{StateDir: f.StateDir, CaseDir: f.caseDir()}
	c.Backend, err = in.findBackend(f.Backend)
	if err != nil {
		return err
	}
	c.Fault, err = findFault(f.Fault)
	if err != nil {
		return err
	}
	return f.report(in, in.Out, func() (*reports.Result, error) { return command(c) })
}

type verifyCommand struct {
	Seed   uint64            `default:"1" help:"The same seed gives the same cases."`
	Budget settings.Duration `placeholder:"TIME" long:"budget"`
	Cases  settings.Count    `placeholder:"N" help:"Stop after this many cases."`
	Shard  campaign.Shard    `placeholder:"I/N" help:"Run part I of a campaign that is split into N parts."`
	Only   string            `placeholder:"PROMISE" help:"Run only the cases aimed at one promise, such as loops."`
	caseFlags
	checkedJarFlags
	recordFlags
}

func (*verifyCommand) Help() string {
	return `Examples:

	keystress verify --jar job.jar --input sample.jsonl -- --window 60
	keystress verify --jar new.jar --baseline old.jar
	keystress verify --backend pebble
	keystress verify --seed 7 --budget 10m --shard 2/8 --out results/2
	keystress verify --fault sweep-races-write`
}

func (v *verifyCommand) Run(in *invocation) error {
	search := suite.Search{
		Seed: v.Seed, Budget: time.Duration(v.Budget), Cases: int(v.Cases), Shard: v.Shard,
		Only: promise.Promise(v.Only),
	}
	if v.Jar != "" {
		return v.verifyJob(in, search)
	}
	if flag := in.given(jobFlagNames...); flag != "" {
		return fmt.Errorf("--%s is for a Flink job, which --jar must name", flag)
	} else if len(in.jobArgs) > 0 {
		return errors.New("the arguments after -- are for a Flink job, which --jar must name")
	}
	return v.run(in, func(c suite.Target) (*reports.Result, error) {
		progress, finish := in.progress("cases", int64(v.Cases))
		defer finish()
		search.Progress = progress
		return suite.Verify(in.ctx, c, search)
	})
}

func (v *verifyCommand) verifyJob(in *invocation, search suite.Search) error {
	job, err := v.job(in, &v.caseFlags)
	if err != nil {
		return err
	}
	v.addTo(&job)
	job.Listing = in.Out
	if v.JSON {
		job.Listing = in.Err
	}
	return v.report(in, in.Out, func() (*reports.Result, error) {
		progress, finish := in.progress("cases", int64(v.Cases))
		defer finish()
		search.Progress = progress
		if progress == nil {
			search.Progress = in.logProgress("cases")
		} else {
			fmt.Fprintln(in.Err, "Starting Flink, and running the job's main up to execute.")
		}
		return job.Verify(in.ctx, search)
	})
}

type replayCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"Files of one or more cases."`
	caseFlags
	checkedJarFlags
}

func (*replayCommand) Help() string {
	return `Examples:

	keystress replay testdata/keystress/*.json --backend bolt
	keystress replay keystress-failures/finding.json --jar fixed.jar -- --window 60`
}

func (r *replayCommand) Run(in *invocation) error {
	for i, file := range r.Files {
		r.Files[i] = casefile.Find(file)
	}
	if r.Jar != "" && len(r.Files) > 0 || slices.ContainsFunc(r.Files, flink.IsFinding) {
		job, err := r.job(in, &r.caseFlags)
		if err != nil {
			return err
		}
		return r.report(in, in.Out, func() (*reports.Result, error) { return job.Replay(in.ctx, r.Files...) })
	}
	// With no job, "--" only ends the flags, as before a file whose name starts with a dash.
	files := slices.Concat(r.Files, in.jobArgs)
	if len(files) == 0 {
		return errors.New(`expected "<file> ..."`)
	} else if flag := in.given(jobFlagNames...); flag != "" {
		return fmt.Errorf("--%s is for a finding about a Flink job, and these files hold none", flag)
	}
	return r.run(in, func(c suite.Target) (*reports.Result, error) { return suite.Replay(in.ctx, c, files) })
}

type selftestCommand struct {
	Seed uint64 `default:"1" help:"The same seed gives the same cases."`
	caseFlags
}

func (*selftestCommand) Help() string {
	return `Examples:

	keystress selftest --backend pebble
	keystress selftest --fault expires-late`
}

func (s *selftestCommand) Run(in *invocation) error {
	return s.run(in, func(c suite.Target) (*reports.Result, error) {
		progress, finish := in.progress("faults", int64(len(fault.All())))
		defer finish()
		return suite.Selftest(in.ctx, c, s.Seed, progress)
	})
}
