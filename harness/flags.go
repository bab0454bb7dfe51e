package harness

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen"
)

// Flags are a command's flags with their values, in order. A switch has no value.
type Flags [][2]string

// Add adds a flag, unless it has its type's zero value.
func Add[T comparable](flags *Flags, name string, value T) {
	var zero T
	if _, isSwitch := any(value).(bool); isSwitch && value != zero {
		*flags = append(*flags, [2]string{name, ""})
	} else if value != zero {
		*flags = append(*flags, [2]string{name, fmt.Sprint(value)})
	}
}

// Args returns the flags as a command's arguments.
func (f Flags) Args() []string {
	var args []string
	for _, flag := range f {
		switch name, value := "--"+flag[0], flag[1]; {
		case value == "":
			args = append(args, name)
		case strings.HasPrefix(value, "-") && value != "-":
			args = append(args, name+"="+value)
		default:
			args = append(args, name, value)
		}
	}
	return args
}

// Settings returns the flags as a result records them.
func (f Flags) Settings() map[string]string {
	settings := map[string]string{}
	for _, flag := range f {
		settings[flag[0]] = cmp.Or(flag[1], "true")
	}
	delete(settings, "seed")
	return settings
}

// Command returns a line for a shell that runs a keystress command with the flags.
func (f Flags) Command(words ...string) string {
	return "keystress " + shellquote.Join(append(words, f.Args()...)...)
}

// Flags returns the flags of "keystress run" that do the same work as c.
func (c Config) Flags() Flags {
	var f Flags
	Add(&f, "workload", c.Workload.Name)
	Add(&f, "backend", c.Backend.Name)
	Add(&f, "flink-cluster", c.FlinkCluster)
	Add(&f, "flink-events", c.FlinkEvents)
	Add(&f, "parallelism", c.Parallelism)
	if c.KeyGroups != keyed.DefaultKeyGroups {
		Add(&f, "key-groups", c.KeyGroups)
	}
	if c.Trace != nil {
		c.Trace.addFlags(&f)
	} else {
		c.addLoadFlags(&f)
	}
	Add(&f, "events", c.Load.Events)
	Add(&f, "duration", c.Duration)
	Add(&f, "rate", c.Rate)
	Add(&f, "ttl", c.TTL)
	Add(&f, "gap", c.Gap)
	if c.ValueSize != workload.MinValueSize {
		Add(&f, "value-size", c.ValueSize)
	}
	Add(&f, "memory", c.Resources.Memory)
	if c.Resources.Cache < 0 {
		Add(&f, "cache", "off")
	} else {
		Add(&f, "cache", c.Resources.Cache)
	}
	if c.WallClock {
		Add(&f, "clock", "wall")
	}
	Add(&f, "checkpoint-dir", c.Checkpoints.Dir)
	Add(&f, "checkpoint-interval", c.Checkpoints.Interval)
	Add(&f, "checkpoint-every", c.Checkpoints.Every)
	Add(&f, "resume", c.Checkpoints.Resume)
	Add(&f, "no-verify", c.NoVerify)
	Add(&f, "check-memory", c.CheckMemory)
	Add(&f, "drift", c.Drift)
	if c.Fault != nil {
		Add(&f, "fault", c.Fault.Name)
	}
	Add(&f, "profile", strings.Join(c.Profiles, ","))
	Add(&f, "seed", strconv.FormatUint(c.Load.Seed, 10))
	return f
}

func (c Config) addLoadFlags(f *Flags) {
	Add(f, "dist", c.Load.Dist)
	Add(f, "keys", c.Load.Keys)
	if c.Load.Dist == loadgen.Zipf {
		Add(f, "skew", fmt.Sprint(c.Load.Skew))
	}
	Add(f, "hot-keys", c.Load.HotKeys)
	Add(f, "hot-share", c.Load.HotShare)
	Add(f, "period", c.Load.Period)
	Add(f, "fields", c.Load.Fields)
	if c.StringKeys {
		Add(f, "key-type", "string")
	}
	Add(f, "key-size", c.Load.KeySize)
}

func (t *Trace) addFlags(f *Flags) {
	o := t.Options
	Add(f, "input", o.Name)
	Add(f, "separator", o.Separator)
	Add(f, "header", o.Header)
	Add(f, "key", strings.Join(o.Key, ","))
	Add(f, "field", strings.Join(o.Field, ","))
	Add(f, "value", o.Value)
	Add(f, "time", o.Time)
	Add(f, "time-unit", o.TimeUnit)
	Add(f, "time-format", o.TimeFormat)
	Add(f, "repeat", o.Repeat)
}
