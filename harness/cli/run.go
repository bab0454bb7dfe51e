package cli

import (
	"errors"
	"time"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/reports"
)

type runCommand struct {
	jobFlags

	NoVerify    bool `group:"Checks" help:"Check nothing; only measure."`
	CheckMemory size `group:"Checks" default:"256MiB" help:"Memory for the reference model; past it, a sample of the keys is checked."`
	Drift       span `group:"Checks" placeholder:"TIME" help:"Also fail at records that would break on Flink if this much time passed inside them."`

	checkpointFlags

	Print bool `group:"Output" help:"Write the outputs to standard output, and the summary to standard error."`
	profileFlags
	outputFlags
}

func (*runCommand) Help() string {
	return `Examples:

	keystress run
	keystress run --workload mixed --backend pebble --cache 1MB --events 10M
	keystress run --workload count --input orders.csv --key customer --value amount
	keystress run --workload clicks --drift 1ms
	keystress run --rate 200k --duration 10s --profile cpu,heap --out results`
}

func (r *runCommand) Run(in *invocation) error {
	config, err := r.config(in)
	if err != nil {
		return err
	}
	config.NoVerify, config.Drift = r.NoVerify, time.Duration(r.Drift)
	config.Watch, config.CaseDir = true, r.caseDir()
	config.Profiles, config.Checkpoints = r.Profile, r.checkpoints()
	if in.given("check-memory") != "" {
		config.CheckMemory = int64(r.CheckMemory)
	}
	summary, finish := in.Out, func() {}
	switch {
	case r.NoVerify && config.CheckMemory > 0:
		return errors.New("--check-memory is for the checker, which --no-verify turns off")
	case r.Print && r.JSON:
		return errors.New("--print and --json both want standard output; save the JSON with --out")
	case r.Print:
		config.Print, summary = interruptible{in.ctx, in.Out}, in.Err
	default:
		config.Progress, finish = in.progress("events", config.Load.Events)
	}
	return r.report(in, summary, func() (*reports.Result, error) {
		defer finish()
		return harness.Run(in.ctx, config)
	})
}
