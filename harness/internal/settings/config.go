// Package settings describes a run: its [Config], and the one table that maps a
// Config to and from command-line flags.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/machine"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
	"github.com/keystress/keystress/properties/fault"
)

// A Config describes a run. Workload, Backend and a load are required.
type Config struct {
	Workload workload.Workload
	// TTL replaces the workload's, unless it is zero.
	TTL time.Duration
	// Gap replaces the workload's, unless it is zero.
	Gap time.Duration
	// ValueSize is the bytes that each stored number is padded to.
	ValueSize int

	Backend Backend
	ExternalOptions
	Resources   engines.Options
	Parallelism int
	KeyGroups   int
	WallClock   bool

	// Load is generated unless there is a Trace. Its Seed and Events apply either
	// way, and without Fields it has the workload's.
	Load       loadgen.Spec
	StringKeys bool
	Trace      *Trace
	// Duration, if positive, ends the input after that long.
	Duration time.Duration
	// Rate, if positive, is the events a second to offer.
	Rate float64
	// EventRate is the events in a second of generated time. It defaults to that of
	// the checkpoint being resumed, or else to Rate, or else to that of the generator of a
	// user's job, or else to 1,000.
	EventRate float64
	// Disorder puts each generated time back by up to that much, at random.
	Disorder time.Duration

	Checkpoints Checkpoints

	Limits Limits
	// FindRate searches for the highest Rate that the job holds within the Limits.
	FindRate bool

	NoVerify bool
	// CheckMemory bounds the reference model, by default to a quarter of the
	// machine's memory. The keys beyond it are checked from files, a part at a time.
	CheckMemory int64
	// CheckSample leaves those keys unchecked, and lets the run pass all the same.
	CheckSample bool
	Drift       time.Duration
	// Watch also checks for hangs, leaked goroutines and data races. It looks at
	// the whole process, so nothing else may be running there.
	Watch bool
	// Fault is planted in the job, to see the checks fail.
	Fault *fault.Fault

	// Profiles names those to take: cpu, heap, allocs, mutex, block, goroutine or
	// trace. They cover the whole process, and slow it.
	Profiles []string

	// CaseDir, if set, is where a failure is saved once it has been reduced to a case.
	CaseDir string

	// Print, if set, gets a line for each output.
	Print io.Writer
	// Progress, if set, is told a few times a second how many events have been read.
	Progress func(events int64)
}

// A Trace is recorded load.
type Trace struct {
	// Open is called for the run, and again to reduce a failure or to rebuild the
	// model on resuming, unless Once says that the input is a pipe or the like.
	Open    func() (io.ReadCloser, error)
	Once    bool
	Options trace.Options
}

// Checkpoints say whether and when a run saves its state.
type Checkpoints struct {
	// Dir gets the checkpoints, and always one at the end of the input.
	Dir string
	// Interval is the time between checkpoints, and Every the events between them.
	Interval time.Duration
	Every    int64
	// Resume goes on from the latest in Dir. Without it, Dir must hold none.
	Resume bool
}

// Limits fail a run that breaks them. Zero sets none.
type Limits struct {
	MaxP99 time.Duration
	// MaxState is in bytes, of the keys, fields and values of all states together.
	MaxState int64
	// MinRate is in events a second.
	MinRate float64
}

// MinValueSize is the size of a value with no padding.
const MinValueSize = 8

// ModelMemory returns the bound on the reference model. [WithDefaults] does not fill
// it in, since a result's settings must not depend on the machine.
func (c Config) ModelMemory() int64 { return cmp.Or(c.CheckMemory, machine.Memory()/4) }

// WithDefaults returns the configuration as it will run, or why it cannot.
func WithDefaults(c Config) (Config, error) {
	c.TTL = cmp.Or(c.TTL, c.Workload.TTL)
	c.Gap = cmp.Or(c.Gap, c.Workload.Gap)
	c.ValueSize = cmp.Or(c.ValueSize, MinValueSize)
	c.Parallelism = cmp.Or(c.Parallelism, 1)
	c.KeyGroups = cmp.Or(c.KeyGroups, keygroup.Default)
	c.Load.Fields = cmp.Or(c.Load.Fields, c.Workload.Fields)
	c.StringKeys = c.StringKeys || c.Trace != nil || c.Load.KeySize > 0 || c.Workload.Job != nil
	if c.EventRate == 0 && c.generatesTimes() {
		c.EventRate = c.defaultEventRate()
	}
	return c, cmp.Or(c.validate(), c.validateJob())
}

func (c Config) validate() error {
	switch {
	case c.Backend.Open == nil && c.Backend.External == nil:
		return errors.New("the run has no backend")
	case c.FlinkJob != nil && c.Backend.External == nil:
		return errors.New("--jar needs --backend flink-heap or flink-rocksdb")
	case c.FlinkJob != nil && notForJar(c) != "":
		return fmt.Errorf(notForJarFormat, notForJar(c))
	case c.StringKeys && c.Workload.Strings == nil && c.Workload.Job == nil:
		return fmt.Errorf("workload %q does not take string keys", c.Workload.Name)
	case !c.StringKeys && c.Workload.Ints == nil && c.FlinkJob == nil:
		return fmt.Errorf("workload %q does not take int64 keys", c.Workload.Name)
	case c.TTL < 0 || c.Gap < 0 || c.Drift < 0 || c.Duration < 0 || c.Load.Events < 0:
		return errors.New("the TTL, the gap, the drift, the duration and the number of events cannot be negative")
	case !(c.Rate >= 0):
		return fmt.Errorf("the rate must be positive, not %v", c.Rate)
	case !(c.EventRate >= 0):
		return fmt.Errorf("the event rate must be positive, not %v", c.EventRate)
	case c.EventRate > 0 && !c.generatesTimes():
		return errors.New("--event-rate sets generated times, so it cannot be combined with --time or --clock wall")
	case c.Disorder < 0:
		return fmt.Errorf("the disorder must be positive, not %v", c.Disorder)
	case c.Disorder > 0 && !c.generatesTimes():
		return errors.New("--disorder changes generated times, so it cannot be combined with --time or --clock wall")
	case c.Limits.MaxP99 < 0 || c.Limits.MaxState < 0 || !(c.Limits.MinRate >= 0):
		return errors.New("a limit cannot be negative")
	case c.Rate > 0 && c.Limits.MinRate > c.Rate:
		return errors.New("--min-rate is above --rate, so no job could keep it")
	case c.FindRate && (c.Rate > 0 || c.Print != nil || c.Checkpoints.Dir != "" || c.Trace != nil && c.Trace.Once):
		return errors.New("--find-rate runs the load at several rates, so it takes no --rate, --print, " +
			"--checkpoint-dir or pipe")
	case c.CheckMemory < 0:
		return fmt.Errorf("the model's memory must be positive, not %d", c.CheckMemory)
	case c.ValueSize < MinValueSize || c.ValueSize > engines.MaxValue:
		return fmt.Errorf("the value size must be %d to %d bytes, not %d", MinValueSize, engines.MaxValue, c.ValueSize)
	case c.NoVerify && c.Drift > 0:
		return errors.New("drift is found by the checker, so it cannot be combined with --no-verify")
	case c.Backend.External == nil && c.ExternalOptions != ExternalOptions{}:
		return errors.New("--flink-cluster and --flink-events need --backend flink-heap or flink-rocksdb")
	case c.Backend.External != nil && len(c.Profiles) > 0 && !slices.Equal(c.Profiles, []string{"cpu"}):
		return fmt.Errorf("backend %q runs in Java, of which --profile takes only cpu", c.Backend.Name)
	case c.Checkpoints != Checkpoints{} && c.Checkpoints.Dir == "":
		return errors.New("checkpoints need a folder: give --checkpoint-dir")
	case c.Backend.External != nil && c.Checkpoints.Dir != "":
		return fmt.Errorf("backend %q has checkpoints of its own, and cannot use keystress's", c.Backend.Name)
	case c.Checkpoints.Resume && c.WallClock && !c.NoVerify:
		return errors.New("the model cannot be rebuilt for a run on the wall clock, so resuming one needs --no-verify")
	case c.Checkpoints.Resume && c.Trace != nil && c.Trace.Once && !c.NoVerify:
		return errors.New("rebuilding the model reads the input twice, so resuming from a pipe needs --no-verify")
	case c.Trace == nil:
		return c.Load.Validate()
	}
	return nil
}
