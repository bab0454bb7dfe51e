package cli

import (
	"errors"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/bench"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/reports"
)

type runCommand struct {
	settings.CommandFlags
	loadedJarFlags
	Print bool `group:"Output" help:"Write the outputs to standard output, and the summary to standard error."`
	outputFlags
}

func (*runCommand) Help() string {
	return `Examples:

	keystress run
	keystress run --workload mixed --backend pebble --cache 1MB --events 10M
	keystress run --workload count --input orders.csv --key customer --value amount
	keystress run --jar job.jar --input sample.jsonl --keys 10M --skew 1.1 --backend flink-rocksdb
	keystress run --workload clicks --drift 1ms
	keystress run --workload count --ttl 10m --event-rate 20k --events 20M
	keystress run --rate 200k --duration 10s --ttl 2s --profile cpu,heap --out results`
}

func (r *runCommand) Run(in *invocation) error {
	return bench.Serve(func() (*reports.Result, error) { return r.run(in) })
}

func (r *runCommand) run(in *invocation) (result *reports.Result, err error) {
	config, err := r.config(in, r.CommandFlags)
	if err != nil {
		return nil, err
	}
	config.Watch = true
	config.CaseDir = r.caseDir()
	summary := in.Out
	finish := func() {}
	switch {
	case config.NoVerify && (config.CheckMemory > 0 || config.CheckSample):
		return nil, errors.New("--check-memory and --check-sample are for the checker, which --no-verify turns off")
	case r.Print && r.JSON:
		return nil, errors.New("--print and --json both want standard output; save the JSON with --out")
	case r.Print:
		config.Print = interruptible{in.ctx, in.Out}
		summary = in.Err
	case config.FindRate:
		config.Progress, finish = in.progress("events", 0)
	default:
		config.Progress, finish = in.progress("events", config.Load.Events)
	}
	err = r.report(in, summary, func() (_ *reports.Result, err error) {
		defer finish()
		result, err = harness.Run(in.ctx, config)
		return result, err
	})
	return result, err
}
