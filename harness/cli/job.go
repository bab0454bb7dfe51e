package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink"
	"github.com/keystress/keystress/harness/internal/settings"
)

// jarFlags name a Flink job, for every command that takes one.
type jarFlags struct {
	Jar          string   `group:"A Flink job" placeholder:"FILE" long:"jar"`
	Class        string   `group:"A Flink job" placeholder:"NAME" help:"Its main class (default: the manifest's)."`
	Classpath    []string `group:"A Flink job" placeholder:"PATH" sep:"none" help:"More jars, or folders of them."`
	RunAsync     bool     `group:"A Flink job" help:"Run async I/O operators, with the network."`
	AllowNetwork bool     `group:"A Flink job" help:"Let the job's main and functions use the network."`
	JVMArg       []string `group:"A Flink job" name:"jvm-arg" placeholder:"ARG" sep:"none" long:"jvm_arg"`
}

// sampleFlags say how a job's sample is taken.
type sampleFlags struct {
	Operator string   `group:"A Flink job" placeholder:"NAME" long:"operator"`
	IDs      []string `group:"A Flink job" name:"ids" placeholder:"FIELD" long:"ids"`
}

// checkedJarFlags are those of verify and replay.
type checkedJarFlags struct {
	jarFlags
	Baseline string   `group:"A Flink job" placeholder:"FILE" help:"Check an upgrade from this older jar."`
	Waive    []string `group:"A Flink job" placeholder:"NAME=REASON" sep:"none" help:"Accept a known finding."`
}

// recordFlags say what a Flink job is checked on, and for. A saved finding holds them.
type recordFlags struct {
	Input []string `group:"A Flink job" placeholder:"[NAME=]FILE" sep:"none" long:"input"`
	sampleFlags
	Lateness     settings.Duration `group:"A Flink job" placeholder:"TIME" long:"lateness"`
	DrainsWithin settings.Duration `group:"A Flink job" placeholder:"TIME" long:"drains"`
}

// loadedJarFlags are those of run and bench, whose --input is among the settings of a run.
type loadedJarFlags struct {
	jarFlags
	sampleFlags
}

var (
	loadedJarFlagNames = []string{"jar", "class", "classpath", "run-async", "allow-network", "jvm-arg", "operator", "ids"}
	jobFlagNames       = append([]string{"baseline", "waive", "input", "lateness", "drains-within"}, loadedJarFlagNames...)
	backendFlagNames   = []string{"backend", "fault"}
)

// cutJobArgs takes the job's own arguments off a command line before it is parsed, so
// that no message can quote them.
func cutJobArgs(args []string) (own, job []string) {
	i := slices.Index(args, "--")
	if i < 0 || !slices.Contains([]string{"verify", "replay", "run", "bench"}, args[0]) {
		return args, nil
	}
	return args[:i], args[i+1:]
}

func (f *jarFlags) flinkJob(in *invocation) settings.FlinkJob {
	return settings.FlinkJob{
		Jar: f.Jar, Class: f.Class, Args: in.jobArgs, ClassPath: f.Classpath,
		RunAsync: f.RunAsync, AllowNetwork: f.AllowNetwork, JVMArgs: f.JVMArg,
	}
}

func (f *sampleFlags) addTo(job *settings.FlinkJob) {
	job.Operator, job.IDs = f.Operator, f.IDs
	if slices.Equal(f.IDs, []string{"none"}) {
		job.IDs = []string{}
	}
}

// job returns the job that the flags name.
func (f *checkedJarFlags) job(in *invocation, c *caseFlags) (flink.Job, error) {
	if flag := in.given(backendFlagNames...); flag != "" {
		return flink.Job{}, fmt.Errorf("--%s is not for a Flink job, which is checked on the heap and on RocksDB", flag)
	}
	return flink.Job{
		FlinkJob: f.flinkJob(in), Baseline: f.Baseline, Waivers: f.Waive,
		StateDir: c.StateDir, CaseDir: c.caseDir(), Notices: in.Err,
	}, nil
}

func (f *recordFlags) addTo(job *flink.Job) {
	f.sampleFlags.addTo(&job.FlinkJob)
	job.Inputs = f.Input
	job.Lateness, job.DrainsWithin = time.Duration(f.Lateness), time.Duration(f.DrainsWithin)
}

// config is like [invocation.config], for a command that may name a job.
func (f *loadedJarFlags) config(in *invocation, flags settings.CommandFlags) (harness.Config, error) {
	if f.Jar != "" {
		in.flinkJob = new(f.flinkJob(in))
		f.addTo(in.flinkJob)
	} else if flag := in.given(loadedJarFlagNames...); flag != "" {
		return harness.Config{}, fmt.Errorf("--%s needs --jar with a file's name", flag)
	} else if len(in.jobArgs) > 0 {
		return harness.Config{}, errors.New("the arguments after -- are for a Flink job, and need --jar")
	}
	return in.config(flags)
}
