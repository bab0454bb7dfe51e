package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/keystress/keystress/harness/internal/await"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/compare"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// A percentage is a change, written as 10% or 10, or as the share 0.1.
type percentage float64

func (p *percentage) UnmarshalText(text []byte) error {
	number, marked := strings.CutSuffix(string(text), "%")
	n, err := strconv.ParseFloat(number, 64)
	if marked || n >= 1 {
		n /= 100
	}
	*p = percentage(n)
	if err != nil || !(n >= 0 && n <= 100) {
		return fmt.Errorf("%.40q is not a percentage, such as 10%%", text)
	}
	return nil
}

func (p percentage) String() string { return display.Percent(float64(p)) }

// gateFlags say what counts as a regression.
type gateFlags struct {
	Threshold        percentage `group:"Gate" default:"10%" help:"The loss of throughput that is tolerated."`
	MemoryThreshold  percentage `group:"Gate" placeholder:"PERCENT" long:"memory_threshold"`
	LatencyThreshold percentage `group:"Gate" placeholder:"PERCENT" long:"latency_threshold"`

	AcceptChangedOutputs bool `group:"Gate" help:"Do not fail if the same work now gives other outputs."`
}

func (g gateFlags) thresholds() compare.Thresholds {
	return compare.Thresholds{
		Throughput:           float64(g.Threshold),
		Memory:               float64(g.MemoryThreshold),
		TailLatency:          float64(g.LatencyThreshold),
		AcceptChangedOutputs: g.AcceptChangedOutputs,
	}
}

func (g gateFlags) addFlags(f *settings.Flags) {
	settings.AddFlag(f, "threshold", g.Threshold.String())
	settings.AddFlag(f, "memory-threshold", g.MemoryThreshold)
	settings.AddFlag(f, "latency-threshold", g.LatencyThreshold)
	settings.AddFlag(f, "accept-changed-outputs", g.AcceptChangedOutputs)
}

type compareCommand struct {
	Old string `arg:"" help:"A folder from --out, or a result file."`
	New string `arg:"" help:"Likewise."`
	gateFlags
	resultFlags
}

func (*compareCommand) Help() string {
	return `Exits with 1 on a new violation, on changed outputs, or on a regression that is both significant and past
its threshold; with 3 if the settings differ, or the samples are too few or too noisy to rule a regression out.

Examples:

	keystress bench --out before
	keystress bench --out after
	keystress compare before after --threshold 5%`
}

func (c *compareCommand) Run(in *invocation) error {
	sides, err := c.load(in, c.Old, c.New)
	if err != nil {
		return err
	}
	return c.report(in, in.Out, func() (*reports.Result, error) {
		result := compare.Results(sides[0], sides[1], c.thresholds())
		var flags settings.Flags
		c.addFlags(&flags)
		result.Repeat = flags.Command("compare", c.Old, c.New)
		return result, nil
	})
}

type reportCommand struct {
	Results []string `arg:"" name:"result" help:"Folders from --out, or result files."`
	resultFlags
}

func (*reportCommand) Help() string {
	return `Exits with the status of the merged verdict. A campaign with a shard missing is inconclusive.

Examples:

	keystress report result.json --out rendered
	keystress report shards/* --out campaign`
}

func (r *reportCommand) Run(in *invocation) error {
	parts, err := r.load(in, r.Results...)
	if err != nil {
		return err
	}
	merged, err := compare.Merge(parts...)
	if twice, ok := errors.AsType[*compare.DuplicateError](err); ok {
		return fmt.Errorf("%s and %s hold the same run, which can count only once",
			r.Results[twice.First], r.Results[twice.Second])
	}
	if err != nil {
		return err
	}
	return r.report(in, in.Out, func() (*reports.Result, error) { return merged, nil })
}

// load reads saved results. Of several, none may be where the outcome will go.
func (o resultFlags) load(in *invocation, paths ...string) (results []*reports.Result, err error) {
	for _, path := range paths {
		if len(paths) > 1 && o.Out != "" &&
			(sameFile(path, o.Out) || sameFile(path, filepath.Join(o.Out, folder.ResultFile))) {
			return nil, fmt.Errorf("--out would replace %s, which is being read; choose another folder", path)
		}
		result, err := await.Call(in.ctx, func() (*reports.Result, error) { return folder.Load(path) })
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
