// Package crash kills a job under load, again and again, and checks that its
// checkpoints lose nothing and repeat nothing.
//
// Each attempt at the job is a child process. The parent gives it a plan, which
// follows from the seed, and the child's injector carries the plan out.
package crash

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/harness/internal/runner"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/scratch"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

const maxKills = 10_000

// Options say how a job is to be killed.
type Options struct {
	Kills int
	// Command starts a process that calls [Child]. It is given the flags of a run.
	Command []string
	// Backends are those that the job may move to. No other is opened, but the
	// configuration's own.
	Backends []settings.Backend
	// Progress, if set, is told the number of kills so far.
	Progress func(kills int64)
}

// Run runs a job in child processes, which die of SIGKILL or of a failing disk at
// seeded moments, and resumes it each time. At the end, state and digest must equal
// those of a run that never stopped. Its results and errors are as for harness.Run.
func Run(ctx context.Context, config settings.Config, options Options) (*reports.Result, error) {
	config, err := settings.WithDefaults(config)
	switch {
	case err != nil:
		return nil, err
	case options.Kills < 1 || options.Kills > maxKills:
		return nil, fmt.Errorf("there must be 1 to %d kills, not %d", maxKills, options.Kills)
	case len(options.Command) == 0:
		return nil, errors.New("crash needs the command that starts a child process")
	case config.WallClock || config.Duration > 0 || config.Trace != nil && config.Trace.Once:
		return nil, errors.New("crash reads its input again after each kill, " +
			"so it takes no --clock wall, --duration or pipe")
	}
	options.Backends, err = otherBackends(config.Backend, options.Backends)
	if err != nil {
		return nil, err
	}
	// The command that repeats the run names every backend.
	named := config
	for _, other := range options.Backends {
		named.Backend.Name += "," + other.Name
	}
	flags := named.Flags()
	settings.AddFlag(&flags, "kills", options.Kills)
	c := &test{
		Config: config, Options: options,
		result: settings.NewResult(ctx, "crash", config.Load.Seed, flags),
		random: rand.New(rand.NewPCG(config.Load.Seed, 0xc4a54)),
	}
	c.result.Crash = new(reports.Crash)
	dir, err := scratch.Make(config.Resources.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	c.dir = dir.Path

	err = c.run(ctx)
	if v, ok := errors.AsType[*verdict.Violation](err); ok {
		c.result.Violations = append(c.result.Violations, v.Report())
		err = nil
	}
	c.judge(err)
	if err != nil {
		verdict.Abort(ctx, c.result, err)
	}
	c.result.Seconds = time.Since(c.result.Started).Seconds()
	return c.result, err
}

// otherBackends returns, once each, those of all that are not the first.
func otherBackends(first settings.Backend, all []settings.Backend) ([]settings.Backend, error) {
	var distinct []settings.Backend
	for _, b := range slices.Concat([]settings.Backend{first}, all) {
		if b.External != nil {
			return nil, fmt.Errorf("backend %q has checkpoints of its own, which crash cannot test", b.Name)
		}
		if !slices.ContainsFunc(distinct, func(seen settings.Backend) bool { return seen.Name == b.Name }) {
			distinct = append(distinct, b)
		}
	}
	return distinct[1:], nil
}

// A test is one call of [Run].
type test struct {
	settings.Config
	Options
	result *reports.Result
	random *rand.Rand
	dir    string
	// saved is the latest position at which a child has said that it has a checkpoint.
	saved int64
	legs  []leg
	// inconclusive is why the load itself could prove nothing, if so.
	inconclusive string
}

func (c *test) run(ctx context.Context) error {
	reference := c.Config
	reference.Fault = nil
	reference.Rate = 0
	reference.Checkpoints = settings.Checkpoints{Dir: filepath.Join(c.dir, "reference")}
	want, err := runner.Run(ctx, reference)
	if err != nil {
		return err
	}
	c.result.Run = want.Run
	c.result.SkippedRows = want.SkippedRows
	c.result.Notes = append(c.result.Notes, want.Notes...)
	c.result.Violations = want.Violations
	if want.Verdict == reports.Inconclusive {
		c.inconclusive = want.Reason
	}
	if want.Verdict == reports.Fail || want.Events == 0 {
		return nil
	}
	c.addLeg(c.Config, 0)
	var last *reports.Result
	interruptions := c.interruptions()
	// A child finishes early if there are more kills than the input has room for.
	for i := 0; last == nil; i++ {
		last, err = c.runAttempt(ctx, c.plan(interruptions[i], len(interruptions)-i, want.Events))
		if err != nil {
			return err
		}
	}
	c.result.Violations = last.Violations
	for i, v := range last.Violations {
		c.result.Violations[i].Where = strings.TrimSuffix(c.lastProcess()+": "+v.Where, ": ")
	}
	if last.Verdict == reports.Fail && c.Workload.Job != nil {
		// A job that has gone astray after one restore writes other state, which the next is then blamed for.
		_, err = c.blameOutputs(ctx)
	}
	if last.Verdict == reports.Fail {
		return err
	}
	return c.compare(ctx, want.Digest, last.Digest, reference.Checkpoints.Dir)
}

// interruptions lists how each child is to end. The first leaves a checkpoint to restore.
func (c *test) interruptions() []interruption {
	kills := []interruption{killedInLoad, killedInCheckpoint, killedInRestore, killedInSweep}
	var interruptions []interruption
	for i := range c.Kills {
		interruptions = append(interruptions, kills[i%len(kills)])
		if i%20 == 0 {
			interruptions = append(interruptions, powerLoss, powerLoss, writeError, diskFull, backendError)
		}
	}
	rest := interruptions[1:]
	c.random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return append(interruptions, finished)
}

// An attempt is a child to start.
type attempt struct {
	settings.Config
	plan plan
}

// plan spreads the remaining attempts over the remaining input.
func (c *test) plan(how interruption, left int, events int64) attempt {
	a := attempt{Config: c.Config, plan: plan{Interruption: how, Seed: c.random.Uint64()}}
	every := max((events-c.saved)/int64(3*left+6), 1)
	// The second barrier waits for the first checkpoint, so there is one by then.
	a.plan.From = c.saved - c.saved%every + 2*every + c.random.Int64N(every)
	a.plan.Until = a.plan.From + 4*every
	calls := map[interruption][]diskCall{
		diskFull:  diskCalls[:3],
		powerLoss: {"create", "sync", "sync-dir", "remove"},
	}[how]
	if calls == nil {
		calls = diskCalls
	}
	a.plan.DiskCall = calls[c.random.IntN(len(calls))]

	a.Checkpoints = settings.Checkpoints{Dir: filepath.Join(c.dir, "checkpoints"), Every: every}
	if len(c.result.Crash.Attempts) == 0 {
		return a
	}
	if c.random.IntN(2) == 0 {
		a.Parallelism = min([]int{1, 2, 3, 7}[c.random.IntN(4)], c.KeyGroups)
	}
	others := c.Backends
	if c.random.IntN(4) == 0 && len(others) > 0 {
		// The memory that one backend was given may be far too little for another.
		a.Backend = others[c.random.IntN(len(others))]
		a.Resources = engines.Options{}
	}
	return a
}

// blameOutputs puts the first output that differs before the other violations, if it finds one.
func (c *test) blameOutputs(ctx context.Context) (found bool, err error) {
	v, err := c.firstDifference(ctx)
	if v != nil {
		c.result.Violations = slices.Insert(c.result.Violations, 0, v.Report())
	}
	return v != nil, err
}

func (c *test) compare(ctx context.Context, wantDigest, gotDigest, referenceDir string) (err error) {
	if gotDigest == wantDigest {
		c.result.Crash.StateDigest, err = compareStates(referenceDir, filepath.Join(c.dir, "checkpoints"))
		return err
	}
	if found, err := c.blameOutputs(ctx); found || err != nil {
		return err
	}
	return c.broken(promise.Checkpoints, "outputs were lost, repeated or changed, though not in a replay without kills",
		"digest "+wantDigest, "digest "+gotDigest)
}

func (c *test) broken(p promise.Promise, problem, expected, actual string) error {
	return &verdict.Violation{
		Promise: p, Problem: problem, Where: c.lastProcess(),
		Expected: expected, Actual: actual,
	}
}

// lastProcess names the latest child with its backend and parallelism, which change from one to the next.
func (c *test) lastProcess() string {
	attempts := c.result.Crash.Attempts
	last := attempts[len(attempts)-1]
	return fmt.Sprintf("process %d (%s, parallelism %d)", len(attempts), last.Backend, last.Parallelism)
}
