package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/bench"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/reports"
)

type benchCommand struct {
	Workload    []string         `group:"Matrix" placeholder:"NAME" long:"workload"`
	Backend     []string         `group:"Matrix" default:"${backend}" help:"Any of: ${backends}."`
	Skew        []float64        `group:"Matrix" default:"0.99" help:"Exponents of zipf, from 0 to 3."`
	Parallelism []settings.Count `group:"Matrix" default:"2" help:"Numbers of subtasks."`
	Checked     bool             `group:"Matrix" help:"Also time each cell with every read checked."`
	Against     string           `group:"Matrix" enum:",flink" default:"" placeholder:"flink" long:"against"`
	Repeats     settings.Count   `group:"Matrix" placeholder:"N" long:"repeats"`

	Baseline   string         `group:"Gate" placeholder:"FILE" long:"baseline"`
	MaxRepeats settings.Count `group:"Gate" placeholder:"N" long:"max_repeats"`
	gateFlags

	settings.CommandFlags
	loadedJarFlags
	NoVerify bool              `group:"Checks" help:"Check nothing; only measure."`
	Profile  settings.Profiles `group:"Output" placeholder:"KIND" long:"profile"`
	outputFlags
}

func (*benchCommand) Help() string {
	return `Each repeat is a fresh process. The output is also input for benchstat.

Examples:

	keystress bench --workload count,clicks --backend memory,pebble --skew 0,0.99 --out results
	keystress bench --against flink --backend memory,pebble --checked
	keystress bench --baseline ./keystress-main --profile cpu --out results
	keystress bench --jar new.jar --baseline old.jar --input sample.jsonl`
}

func (b *benchCommand) Run(in *invocation) error {
	plan, err := b.plan(in)
	if err != nil {
		return err
	}
	return b.report(in, in.Out, func() (*reports.Result, error) {
		runs := int64(plan.Runs())
		if plan.Baseline != nil {
			runs = 0 // unknown, since repeats may be added
		}
		update, finish := in.progress("runs", runs)
		defer finish()
		plan.Progress = update
		result := settings.NewResult(in.ctx, "bench", plan.Base.Load.Seed, b.flags(plan))
		if job := plan.Base.FlinkJob; job != nil {
			result.Repeat = job.WithArgs(result.Repeat)
		}
		return result, plan.Measure(in.ctx, result)
	})
}

func (b *benchCommand) plan(in *invocation) (p bench.Plan, err error) {
	if err := b.refuse(in); err != nil {
		return p, err
	}
	p = bench.Plan{
		Repeats: cmp.Or(int(b.Repeats), 10), Thresholds: b.thresholds(), NoVerify: b.NoVerify, Profiles: b.Profile,
	}
	// Any other backend of the program might be a server that the user has not named.
	p.Reference, _ = in.findBackend("memory") // without it, the plan fails if it needs one
	if b.Against != "" {
		p.Repeats = cmp.Or(int(b.Repeats), 3)
	}
	p.MaxRepeats = int(b.MaxRepeats)
	if in.given("max-repeats") != "" && p.MaxRepeats < p.Repeats {
		return p, fmt.Errorf("--max-repeats must be at least --repeats, which is %d", p.Repeats)
	}
	p.Matrix, err = b.matrix(in)
	if err != nil {
		return p, err
	}
	self, err := os.Executable()
	p.Run = bench.Process(self)
	if job := p.Base.FlinkJob; job != nil {
		p.Run = bench.Process(self, job.SecretArgs()...)
		if b.Baseline != "" {
			p.Baseline = bench.WithJar(p.Run, b.Baseline)
		}
	} else if b.Baseline != "" {
		baseline, err := findProgram(b.Baseline)
		if err != nil {
			return p, fmt.Errorf("--baseline: %w", err)
		}
		p.Baseline = bench.Process(baseline)
	}
	return p, err
}

// findProgram prefers a file in this folder to one on the PATH, which a bare
// name would otherwise mean.
func findProgram(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() && filepath.Base(name) == name {
		name = "." + string(filepath.Separator) + name
	}
	return exec.LookPath(name)
}

func (b *benchCommand) refuse(in *invocation) error {
	flag := in.given("threshold", "memory-threshold", "latency-threshold", "accept-changed-outputs", "max-repeats")
	switch {
	case flag != "" && b.Baseline == "":
		return fmt.Errorf("--%s needs --baseline", flag)
	case b.Jar != "" && in.given("workload", "against", "checked") != "":
		return fmt.Errorf("--%s cannot be combined with --jar", in.given("workload", "against", "checked"))
	case b.Checked && b.NoVerify:
		return errors.New("--checked cannot be combined with --no-verify")
	}
	return nil
}

func (b *benchCommand) matrix(in *invocation) (m bench.Matrix, err error) {
	m = bench.Matrix{Skews: distinct(b.Skew), Checked: b.Checked}
	m.Base, err = b.config(in, b.CommandFlags)
	if err != nil {
		return m, err
	}
	if m.Base.Trace != nil && m.Base.Trace.Options.Name == "-" {
		return m, errors.New("--input: each repeat reads the trace again, so it must be a file")
	}
	m.Base.CaseDir = b.caseDir()
	for _, p := range distinct(b.Parallelism) {
		m.Parallelism = append(m.Parallelism, int(p))
	}
	m.Workloads, err = b.workloads(in)
	if err != nil {
		return m, err
	}
	if b.Jar != "" && in.given("backend") == "" {
		b.Backend = []string{settings.DefaultFlinkBackend}
	}
	m.Backends, err = findAll(b.Backend, in.findBackend)
	if err != nil {
		return m, err
	}
	if len(m.Backends) == 0 || len(m.Skews) == 0 || len(m.Parallelism) == 0 {
		return m, errors.New("--backend, --skew and --parallelism each need at least one value")
	}
	if b.Against != "" {
		m.Peers, err = flinkPeers(in, m.Backends)
	}
	return m, err
}

func (b *benchCommand) workloads(in *invocation) ([]workload.Workload, error) {
	if b.Jar != "" {
		return make([]workload.Workload, 1), nil // the job stands in the place of one
	}
	b.Workload = b.workloadNames(in)
	return findAll(b.Workload, in.findWorkload)
}

func (b *benchCommand) workloadNames(in *invocation) (list []string) {
	if len(b.Workload) > 0 {
		return b.Workload
	}
	// Flink has only the stock workloads.
	if len(in.Workloads) > 0 && b.Against == "" {
		for _, w := range in.Workloads {
			list = append(list, w.Name)
		}
		return list
	}
	return []string{"count", "pairs", "totals", "clicks", "visits"}
}

func flinkPeers(in *invocation, backends []harness.Backend) (map[string]harness.Backend, error) {
	peers := map[string]harness.Backend{}
	for _, backend := range backends {
		name := "flink-rocksdb"
		if backend.Name == "memory" {
			name = "flink-heap"
		}
		peer, err := in.findBackend(name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("--against flink: %w", err)
		case backend.External != nil:
			return nil, fmt.Errorf("--against flink adds Flink's backends itself; leave %s out of --backend",
				backend.Name)
		}
		peers[backend.Name] = peer
	}
	return peers, nil
}

// flags returns those that repeat the benchmark.
func (b *benchCommand) flags(p bench.Plan) (f settings.Flags) {
	settings.AddFlag(&f, "workload", commas(distinct(b.Workload)))
	settings.AddFlag(&f, "backend", commas(distinct(b.Backend)))
	settings.AddFlag(&f, "parallelism", commas(p.Parallelism))
	for _, flag := range p.Base.Flags() {
		if flag[0] == "skew" {
			flag[1] = commas(p.Skews)
		}
		f = append(f, flag)
	}
	settings.AddFlag(&f, "repeats", p.Repeats)
	settings.AddFlag(&f, "checked", b.Checked)
	settings.AddFlag(&f, "no-verify", b.NoVerify)
	settings.AddFlag(&f, "against", b.Against)
	settings.AddFlag(&f, "profile", commas(b.Profile))
	if b.Baseline != "" {
		settings.AddFlag(&f, "baseline", b.Baseline)
		settings.AddFlag(&f, "max-repeats", p.MaxRepeats)
		b.addFlags(&f)
	}
	return f
}

func findAll[T any](names []string, find func(string) (T, error)) (all []T, err error) {
	for _, name := range distinct(names) {
		item, err := find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

func distinct[T comparable](items []T) (list []T) {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func commas[T any](items []T) string {
	return strings.ReplaceAll(names(items, func(item T) string { return fmt.Sprint(item) }), ", ", ",")
}
