// Package cli is the keystress command as a library, so that a program of a few
// lines can have it with backends and workloads of its own.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/profiling"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/redact"
	"github.com/keystress/keystress/reports"
)

// A Program is the keystress command with a choice of backends and workloads.
type Program struct {
	// Name is the program's, in help and in the commands that it prints. Under Main
	// it is the name that the program is installed by, and otherwise "keystress".
	Name string
	// Backends must not be empty. The first is the default.
	Backends []harness.Backend
	// Workloads are offered beside the stock ones. The first that is from [workload.FromJob] is the default.
	Workloads []workload.Workload
}

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the command line of the process, and returns its exit status. It
// takes over interrupts, so that a command can sum up and remove its files, and
// it tunes the garbage collector.
func (p Program) Main() int {
	ctx, stop := interruptContext()
	defer stop()
	// A second interrupt ends the process at once.
	defer context.AfterFunc(ctx, stop)()
	// A closed pipe is then an error like any other, not sudden death.
	signal.Ignore(syscall.SIGPIPE)
	defer tuneCollector()()
	p.Name = cmp.Or(p.Name, installedName())
	return p.Run(ctx, os.Args[1:], Streams{os.Stdin, os.Stdout, os.Stderr})
}

// interruptContext is done at a signal to stop. One that the process was told to
// ignore, as by nohup, stays ignored, here and in child processes.
func interruptContext() (context.Context, context.CancelFunc) {
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)
	if len(signals) == 0 {
		return context.WithCancel(context.Background()) // NotifyContext would take every signal
	}
	return signal.NotifyContext(context.Background(), signals...)
}

const description = `Stress and correctness testing for keyed state.

Examples:

	keystress demo
	keystress verify --jar job.jar --input sample.jsonl
	keystress run --backend pebble --workload mixed
	keystress run --input orders.csv --key customer

Exit status: 0 pass, 1 fail, 2 bad usage or input, 3 inconclusive, 130 interrupted.`

type commands struct {
	Run      runCommand      `cmd:"" help:"Push load through the keyed runtime, and check every read."`
	Inspect  inspectCommand  `cmd:"" help:"Say how a trace is read, and what is in it."`
	Verify   verifyCommand   `cmd:"" help:"Search a Flink job or a backend for broken promises."`
	Replay   replayCommand   `cmd:"" help:"Run saved cases."`
	Selftest selftestCommand `cmd:"" help:"Plant every known fault, and see the property suite catch it."`
	Demo     demoCommand     `cmd:"" help:"Play three stories of keyed state gone wrong, and put right."`

	Crash crashCommand `cmd:"" set:"workload=${crash_workload}" help:"Kill, restore and rescale a job under load."`

	CrashChild crashChildCommand `cmd:"" hidden:""`
	Bench      benchCommand      `cmd:"" help:"Time a matrix of workloads and backends, with repeats."`
	Compare    compareCommand    `cmd:"" help:"Fail if a new result breaks a promise or is slower than an old one."`
	Report     reportCommand     `cmd:"" help:"Merge saved results, and render them again."`
	List       listCommand       `cmd:"" help:"List the backends, workloads and faults."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

func newCommands() *commands {
	return &commands{
		Run:        runCommand{CommandFlags: settings.FlagsOf(settings.Run)},
		Inspect:    newInspectCommand(),
		Crash:      crashCommand{CommandFlags: settings.FlagsOf(settings.Crash)},
		CrashChild: crashChildCommand{CommandFlags: settings.FlagsOf(settings.Run)},
		Bench:      benchCommand{CommandFlags: settings.FlagsOf(settings.Bench)},
	}
}

// An invocation is what every command gets.
type invocation struct {
	Program
	Streams
	ctx    context.Context
	parsed *kong.Context
	status int
	// jobArgs are those of a Flink job, from after "--".
	jobArgs []string
	// flinkJob is the one to put under load, or nil.
	flinkJob *settings.FlinkJob
}

const usageStatus = 2

// Run runs one command line, without the program's name, and returns its exit status.
func (p Program) Run(ctx context.Context, args []string, streams Streams) int {
	p.Name = cmp.Or(p.Name, "keystress")
	in := &invocation{Program: p, Streams: streams, ctx: ctx}
	if err := in.run(args); err != nil && ctx.Err() == nil {
		// Joined errors take a line each.
		message := strings.ReplaceAll(err.Error(), "\n", "; ")
		// A usage error quotes the argument, which may be a misplaced URL with a password.
		fmt.Fprintln(streams.Err, "keystress:", display.Printable(redact.Text(message)))
		return cmp.Or(in.status, usageStatus)
	} else if err != nil && in.status == 0 {
		return reports.Interrupted.ExitStatus()
	}
	return in.status
}

func (in *invocation) run(args []string) error {
	if len(in.Backends) == 0 {
		return errors.New("this program has no backends")
	}
	if len(args) == 0 {
		in.status = usageStatus
	}
	if len(args) == 0 || args[0] == "help" {
		args = append(slices.Clone(args[min(len(args), 1):]), "--help")
	}
	if args[0] == "--version" {
		args = []string{"version"}
	}
	args, in.jobArgs = cutJobArgs(args)
	vars := kong.Vars{
		"workload": in.defaultWorkload("clicks"), "crash_workload": in.defaultWorkload("visits"),
		"workloads": names(in.workloads(), workloadName),
		"backend":   in.Backends[0].Name, "backends": names(in.Backends, backendName),
		"profiles": strings.Join(profiling.Kinds(), ", "),
	}
	helped := false
	parser, err := kong.New(newCommands(),
		kong.Name(in.Name),
		kong.Description(description),
		kong.Writers(in.Out, in.Err),
		kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.WithHyphenPrefixedParameters(true),
		withLongHelp(vars),
		vars,
	)
	if err != nil {
		return err
	}
	in.parsed, err = parser.Parse(args)
	if helped {
		return nil
	} else if err != nil {
		return explainDash(err, args)
	}
	return in.parsed.Run(in)
}

// ownCommand makes a keystress command line one of this program, whose backends
// and workloads it may name.
func (in *invocation) ownCommand(line string) string {
	if args, ok := strings.CutPrefix(line, "keystress "); ok {
		return shellquote.Join(in.Name) + " " + args
	}
	return line
}

// given returns the first of some flags that the command line sets, or "".
func (in *invocation) given(flags ...string) string {
	for _, part := range in.parsed.Path {
		if part.Flag != nil && slices.Contains(flags, part.Flag.Name) {
			return part.Flag.Name
		}
	}
	return ""
}
