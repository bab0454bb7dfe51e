package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/properties/fault"
)

// A Command is one that runs load. Each has the flags of those after it, and more.
type Command int

// The commands.
const (
	Run Command = iota + 1
	Crash
	Bench
)

// An Environment is what a command line's names refer to.
type Environment struct {
	Workload func(name string) (workload.Workload, error)
	Backend  func(name string) (Backend, error)
	// Fault returns nil for no name.
	Fault func(name string) (*fault.Fault, error)
	// Trace returns a trace that reads a file, and has no options yet.
	Trace func(path string) *Trace
	// FlinkJob is the one that the command line names, without its inputs, or nil.
	FlinkJob *FlinkJob
	// Given reports whether the command line sets a flag.
	Given func(flag string) bool
}

// parsed is a configuration as it is made from a command line.
type parsed struct {
	*Config
	env Environment
}

// CommandFlags are the table's flags for one command, whose struct embeds them.
type CommandFlags struct {
	kong.Plugins
	values map[string]reflect.Value
}

// FlagsOf returns the flags of a command, for kong to fill in.
func FlagsOf(command Command) CommandFlags {
	return flagsWhere(func(s setting) bool { return command <= cmp.Or(s.commands, Bench) })
}

// TraceFlags returns the flags that say how a trace is read, and some others by name.
func TraceFlags(others ...string) CommandFlags {
	return flagsWhere(ofTraceOr(others))
}

func ofTraceOr(others []string) func(setting) bool {
	return func(s setting) bool { return s.group == traceGroup || slices.Contains(others, s.name) }
}

func flagsWhere(offered func(setting) bool) CommandFlags {
	f := CommandFlags{values: map[string]reflect.Value{}}
	byGroup := func(a, b setting) int {
		return cmp.Compare(slices.Index(groups, a.group), slices.Index(groups, b.group))
	}
	for _, s := range slices.SortedStableFunc(slices.Values(table), byGroup) {
		if offered(s) {
			// Kong takes flags only as the fields of structs.
			holder := reflect.New(reflect.StructOf([]reflect.StructField{
				{Name: "Value", Type: s.value.flagType, Tag: s.tag()},
			}))
			f.Plugins = append(f.Plugins, holder.Interface())
			f.values[s.name] = holder.Elem().Field(0)
		}
	}
	return f
}

func (s setting) tag() reflect.StructTag {
	tag := fmt.Sprintf("name:%q group:%q help:%q placeholder:%q", s.name, s.group, s.help, s.placeholder)
	if s.preset != "" || s.enum != "" {
		tag += fmt.Sprintf(" default:%q", s.preset)
	}
	if s.repeats {
		tag += ` sep:"none"`
	}
	if s.enum != "" {
		tag += fmt.Sprintf(" enum:%q", s.enum)
	}
	return reflect.StructTag(tag)
}

// Config returns the configuration that the flags describe, once they are parsed.
func (f CommandFlags) Config(env Environment) (Config, error) {
	c := Config{FlinkJob: env.FlinkJob}
	p := parsed{Config: &c, env: env}
	for _, s := range table {
		value, offered := f.values[s.name]
		if c.FlinkJob != nil && (s.notForJar || s.input == &withTrace) {
			if env.Given(s.name) {
				return c, fmt.Errorf(notForJarFormat, s.name)
			}
			continue
		}
		// In the table, --input comes before the flags that describe a trace.
		if !offered || s.input == &withTrace && c.Trace == nil {
			continue
		}
		if err := s.value.set(p, value); err != nil {
			return c, err
		}
	}
	if err := p.checkNeeds(); err != nil {
		return c, err
	}
	if c.Trace == nil && c.Duration == 0 {
		c.Load.Events = cmp.Or(c.Load.Events, 2_000_000)
	}
	if c.Checkpoints.Dir != "" && c.Checkpoints.Every == 0 {
		c.Checkpoints.Interval = cmp.Or(c.Checkpoints.Interval, 10*time.Second)
	}
	return c, nil
}

func (p parsed) checkNeeds() error {
	for _, s := range table {
		needs := s.needs
		if s.input != nil {
			needs = slices.Concat([]need{*s.input}, needs)
		}
		for _, n := range needs {
			if p.env.Given(s.name) && !n.met(p) {
				return fmt.Errorf("--%s needs %s", s.name, n.what)
			}
		}
	}
	return nil
}
