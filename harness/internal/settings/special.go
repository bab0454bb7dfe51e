package settings

import (
	"errors"
	"strconv"
	"strings"

	"github.com/keystress/keystress/internal/redact"
	"github.com/keystress/keystress/loadgen"
)

// This file has the parts of the table's rows that take more than a line.

var (
	generated  = need{"generated load, not --input", func(p parsed) bool { return p.Trace == nil }}
	withTrace  = need{"--input", func(p parsed) bool { return p.Trace != nil }}
	namedInput = need{"a file's name, or - for standard input", func(p parsed) bool {
		return p.Trace != nil || p.FlinkJob != nil
	}}

	zipf     = need{"--dist zipf", func(p parsed) bool { return p.Load.Dist == loadgen.Zipf }}
	moving   = need{"--dist moving", func(p parsed) bool { return p.Load.Dist == loadgen.Moving }}
	hotspots = need{"--dist hotspot or moving", func(p parsed) bool {
		return p.Load.Dist == loadgen.Hotspot || p.Load.Dist == loadgen.Moving
	}}
	someHotKeys  = need{"a share above 0", func(p parsed) bool { return p.Load.HotKeys > 0 }}
	someHotShare = need{"a share above 0", func(p parsed) bool { return p.Load.HotShare > 0 }}
	stringKeys   = need{"string keys", func(p parsed) bool { return p.StringKeys || !p.env.Given("key-type") }}

	withinMemory = need{"a size within --memory", func(p parsed) bool {
		return p.Resources.Memory == 0 || p.Resources.Cache <= p.Resources.Memory
	}}
	// A benchmark has no workload yet, and may mix some that have timers with others.
	timers = need{"a workload with timers, such as visits", func(p parsed) bool {
		return p.Workload.Name == "" || p.Workload.Gap > 0
	}}
)

func setWorkload(p parsed, name string) (err error) {
	p.Workload, err = p.env.Workload(name)
	return err
}

func setBackend(p parsed, name string) (err error) {
	if p.FlinkJob != nil && !p.env.Given("backend") {
		name = DefaultFlinkBackend
	}
	p.Backend, err = p.env.Backend(name)
	return err
}

func setFault(p parsed, name string) (err error) {
	p.Fault, err = p.env.Fault(name)
	return err
}

func faultText(c *Config) string {
	if c.Fault == nil {
		return ""
	}
	return c.Fault.Name
}

func setInput(p parsed, paths []string) error {
	switch {
	case p.FlinkJob != nil:
		p.FlinkJob.Inputs = paths
	case len(paths) > 1:
		return errors.New("--input takes one file, unless there is a --jar")
	case len(paths) == 1 && paths[0] != "":
		p.Trace = p.env.Trace(paths[0])
		p.Trace.Options.Name = paths[0]
	}
	return nil
}

func inputText(c *Config) string {
	if c.Trace == nil {
		return ""
	}
	return c.Trace.Options.Name
}

func decimalsText(c *Config) string {
	if c.Trace.Options.Decimals == nil {
		return ""
	}
	return strconv.Itoa(*c.Trace.Options.Decimals)
}

func cacheText(c *Config) string {
	if c.Resources.Cache < 0 {
		return "off"
	}
	return text(c.Resources.Cache)
}

// clusterText leaves out credentials, since flags end up in results and on the
// command lines of child processes.
func clusterText(c *Config) string {
	if c.FlinkCluster == "" {
		return ""
	}
	return redact.URL(c.FlinkCluster)
}

func eventsAddressText(c *Config) string {
	if strings.ContainsAny(c.FlinkEvents, "@?#") { // a URL, given by mistake
		return redact.URL(c.FlinkEvents)
	}
	return c.FlinkEvents
}

// neverWritten is for a setting that belongs to the machine, and not to the work.
func neverWritten(*Config) string { return "" }

// unless returns a value, or zero in place of its default.
func unless[T comparable](value, usual T) (result T) {
	if value != usual {
		return value
	}
	return result
}
