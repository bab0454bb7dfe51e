package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Flags are a command's flags with their values, in order. A switch has no value.
type Flags [][2]string

// AddFlag adds a flag, unless it has its type's zero value.
func AddFlag[T comparable](flags *Flags, name string, value T) {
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
func (c Config) Flags() (flags Flags) {
	if c.FlinkJob != nil {
		flags = c.FlinkJob.Flags()
	}
	return append(flags, c.flagsWhere(func(setting) bool { return true })...)
}

// TraceFlags returns those of c's flags that the function [TraceFlags] offers.
func (c Config) TraceFlags(others ...string) Flags { return c.flagsWhere(ofTraceOr(others)) }

func (c Config) flagsWhere(wanted func(setting) bool) Flags {
	var flags Flags
	for _, s := range table {
		if wanted(s) {
			s.addTo(&flags, &c, s.value.text)
		}
	}
	return flags
}

// JobName names all that decides a run's state, and nothing that may change on
// resuming, such as the backend, the parallelism or the length of the input.
// A trace is known by its fingerprint instead.
func JobName(c Config) string {
	var flags Flags
	for _, s := range table {
		switch {
		case s.jobText != nil:
			s.addTo(&flags, &c, s.jobText)
		case s.decidesState:
			s.addTo(&flags, &c, s.value.text)
		}
	}
	// Stored checkpoints hold this text, so it must not follow the order of the table.
	slices.SortFunc(flags, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return strings.Join(flags.Args(), " ")
}

// NotOnFlink returns the first of c's flags that a run on Flink cannot honour, or "".
func NotOnFlink(c Config) string {
	return c.flagsWhere(func(s setting) bool { return !s.onFlink }).first()
}

func (f Flags) first() string {
	if len(f) == 0 {
		return ""
	}
	return f[0][0]
}
