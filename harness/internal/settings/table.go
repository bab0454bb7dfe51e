package settings

import (
	"strconv"
	"time"

	"github.com/keystress/keystress/internal/eventtime"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
)

// A group is a heading of the help.
type group string

const (
	jobGroup         group = "Job"
	paceGroup        group = "Length and pace"
	loadGroup        group = "Generated load"
	traceGroup       group = "Trace"
	flinkGroup       group = "Flink"
	checksGroup      group = "Checks"
	limitsGroup      group = "Limits"
	checkpointsGroup group = "Checkpoints"
	outputGroup      group = "Output"
)

var groups = []group{
	jobGroup, paceGroup, loadGroup, traceGroup, flinkGroup, checksGroup, limitsGroup, checkpointsGroup, outputGroup,
}

// table lists every setting of a run, in the order in which a command that repeats
// the run has them. A new setting is a field of [Config] and a row here.
var table = []setting{{
	name: "workload", group: jobGroup, preset: "${workload}",
	help:     "One of: ${workloads}.",
	value:    custom(setWorkload, func(c *Config) string { return c.Workload.Name }),
	commands: Crash, decidesState: true, onFlink: true, notForJar: true,
}, {
	name: "backend", group: jobGroup, preset: "${backend}",
	help:     "One of: ${backends}.",
	value:    custom(setBackend, func(c *Config) string { return c.Backend.Name }),
	commands: Crash, onFlink: true,
}, {
	name: "flink-cluster", group: flinkGroup, placeholder: "URL",
	help: "Run on the Flink cluster with this REST API, such as http://localhost:8081. For " +
		"credentials, set KEYSTRESS_FLINK_CREDENTIALS to that URL with them.",
	value: field[string](func(c *Config) *string { return &c.FlinkCluster }).
		writtenAs(clusterText),
	onFlink: true,
}, {
	name: "flink-events", group: flinkGroup, placeholder: "HOST:PORT",
	help: "Where on this machine the cluster gets its events (default: any port, at the address that reaches it).",
	value: field[string](func(c *Config) *string { return &c.FlinkEvents }).
		writtenAs(eventsAddressText),
	onFlink: true,
}, {
	name: "parallelism", group: jobGroup, preset: "2",
	help:     "Number of subtasks.",
	value:    field[Count](func(c *Config) *int { return &c.Parallelism }),
	commands: Crash, onFlink: true,
}, {
	name: "key-groups", group: jobGroup, preset: "128",
	help: "Number of key groups: Flink's maximum parallelism.",
	value: field[Count](func(c *Config) *int { return &c.KeyGroups }).
		writtenAs(func(c *Config) string { return text(unless(c.KeyGroups, keygroup.Default)) }),
	onFlink: true,
}, {
	name: "input", group: traceGroup, placeholder: "FILE",
	help:  "Read events from a file, or from standard input with -. With --jar, a sample: FILE or NAME=FILE.",
	value: custom(setInput, inputText),
	needs: []need{namedInput}, repeats: true, onFlink: true,
}, {
	name: "separator", group: traceGroup, placeholder: "CHAR",
	help:  "A character, tab or none (default: found from the file).",
	value: field[string](func(c *Config) *string { return &c.Trace.Options.Separator }),
	input: &withTrace, onFlink: true,
}, {
	name: "header", group: traceGroup, enum: ",auto,yes,no", placeholder: "auto",
	help:  "Whether the first row names the columns: auto, yes or no.",
	value: field[string](func(c *Config) *trace.Header { return &c.Trace.Options.Header }),
	input: &withTrace, onFlink: true,
}, {
	name: "key", group: traceGroup, placeholder: "COLUMN",
	help:  "The key's columns, by name, by number from 1, or by a path into JSON such as after.id.",
	value: field[[]string](func(c *Config) *[]string { return &c.Trace.Options.Key }),
	input: &withTrace, onFlink: true,
}, {
	name: "field", group: traceGroup, placeholder: "COLUMN",
	help:  "The field's columns (default: the key).",
	value: field[[]string](func(c *Config) *[]string { return &c.Trace.Options.Field }),
	input: &withTrace, onFlink: true, stockOnly: true,
}, {
	name: "value", group: traceGroup, placeholder: "COLUMN",
	help:  "The value's column (default: every value is 1).",
	value: field[string](func(c *Config) *string { return &c.Trace.Options.Value }),
	input: &withTrace, onFlink: true, stockOnly: true,
}, {
	name: "decimals", group: traceGroup, placeholder: "N",
	help: "Round values to this many decimal places (default: as many as they have).",
	value: field[*int](func(c *Config) **int { return &c.Trace.Options.Decimals }).
		writtenAs(decimalsText),
	input: &withTrace, onFlink: true,
}, {
	name: "decimal-mark", group: traceGroup, placeholder: "CHAR",
	help:  "A point or a comma, for values such as 1.234 that are ambiguous.",
	value: field[string](func(c *Config) *string { return &c.Trace.Options.DecimalMark }),
	input: &withTrace, onFlink: true,
}, {
	name: "time", group: traceGroup, placeholder: "COLUMN",
	help:  "The time's column (default: times follow --event-rate).",
	value: field[string](func(c *Config) *string { return &c.Trace.Options.Time }),
	input: &withTrace, onFlink: true,
}, {
	name: "time-unit", group: traceGroup, enum: ",s,ms,us,ns", placeholder: "ms",
	help:  "Unit of times that are numbers: s, ms, us or ns.",
	value: field[string](func(c *Config) *string { return &c.Trace.Options.TimeUnit }),
	input: &withTrace, onFlink: true,
}, {
	name: "time-format", group: traceGroup, placeholder: "LAYOUT",
	help:  "dmy, mdy or a Go time layout, for dates that are ambiguous.",
	value: field[string](func(c *Config) *string { return &c.Trace.Options.TimeFormat }),
	input: &withTrace, onFlink: true,
}, {
	name: "sort", group: traceGroup,
	help:  "Play the rows in the order of their times, sorted on disk.",
	value: field[bool](func(c *Config) *bool { return &c.Trace.Options.Sort }),
	input: &withTrace, onFlink: true,
}, {
	name: "skip-bad-rows", group: traceGroup,
	help:  "Skip and count the rows that cannot be read, such as those with no key.",
	value: field[bool](func(c *Config) *bool { return &c.Trace.Options.SkipBadRows }),
	input: &withTrace, onFlink: true,
}, {
	name: "repeat", group: traceGroup, placeholder: "N",
	help:  "Play the trace this many times, with its times shifted.",
	value: field[Count](func(c *Config) *int { return &c.Trace.Options.Repeat }),
	input: &withTrace, onFlink: true,
}, {
	name: "dist", group: loadGroup, preset: "zipf", enum: "zipf,uniform,hotspot,moving,churn",
	help:  "One of: ${enum}.",
	value: field[string](func(c *Config) *loadgen.Dist { return &c.Load.Dist }),
	input: &generated, decidesState: true, onFlink: true,
}, {
	name: "keys", group: loadGroup, preset: "1M",
	help:  "Number of keys; with churn, of those in use at once.",
	value: field[Count](func(c *Config) *int64 { return &c.Load.Keys }),
	input: &generated, decidesState: true, onFlink: true,
}, {
	name: "skew", group: loadGroup, preset: "0.99",
	help: "Exponent of zipf, from 0 to 3.",
	value: field[float64](func(c *Config) *float64 { return &c.Load.Skew }).
		writtenAs(func(c *Config) string { return textIf(c.Load.Dist == loadgen.Zipf, c.Load.Skew) }),
	commands: Crash, needs: []need{zipf}, input: &generated, decidesState: true, onFlink: true,
}, {
	name: "hot-keys", group: loadGroup, placeholder: "0.01",
	help:  "For hotspot and moving: the share of keys that are hot.",
	value: field[float64](func(c *Config) *float64 { return &c.Load.HotKeys }),
	needs: []need{hotspots, someHotKeys}, input: &generated, decidesState: true, onFlink: true,
}, {
	name: "hot-share", group: loadGroup, placeholder: "0.9",
	help:  "For hotspot and moving: the share of events that they get.",
	value: field[float64](func(c *Config) *float64 { return &c.Load.HotShare }),
	needs: []need{hotspots, someHotShare}, input: &generated, decidesState: true, onFlink: true,
}, {
	name: "period", group: loadGroup, placeholder: "100k",
	help:  "For moving: the events between moves.",
	value: field[Count](func(c *Config) *int64 { return &c.Load.Period }),
	needs: []need{moving}, input: &generated, decidesState: true, onFlink: true,
}, {
	name: "fields", group: loadGroup, placeholder: "N",
	help:  "Fields for each key, instead of the workload's number.",
	value: field[Count](func(c *Config) *int64 { return &c.Load.Fields }),
	input: &generated, decidesState: true, onFlink: true, notForJar: true, stockOnly: true,
}, {
	name: "key-type", group: loadGroup, preset: "int64", enum: "int64,string",
	help:  "One of: ${enum}.",
	value: either("string", func(c *Config) *bool { return &c.StringKeys }),
	input: &generated, decidesState: true, onFlink: true, notForJar: true,
}, {
	name: "key-size", group: loadGroup, placeholder: "SIZE",
	help:  "Make keys strings of this many bytes.",
	value: field[Size](func(c *Config) *int { return &c.Load.KeySize }),
	needs: []need{stringKeys}, input: &generated, decidesState: true, onFlink: true, notForJar: true,
}, {
	name: "events", group: paceGroup, placeholder: "N",
	help:    "Stop after this many events (default: 2M, or the whole trace).",
	value:   field[Count](func(c *Config) *int64 { return &c.Load.Events }),
	onFlink: true,
}, {
	name: "duration", group: paceGroup, placeholder: "TIME",
	help:    "Stop after this long.",
	value:   field[Duration](func(c *Config) *time.Duration { return &c.Duration }),
	onFlink: true,
}, {
	name: "rate", group: paceGroup, placeholder: "N",
	help:    "Offer this many events a second (default: as many as possible).",
	value:   field[Count](func(c *Config) *float64 { return &c.Rate }),
	onFlink: true,
}, {
	name: "event-rate", group: paceGroup, placeholder: "N",
	help: "Events in a second of generated time, with no waiting (default: --rate, a job's own, or 1000).",
	value: field[frequency](func(c *Config) *float64 { return &c.EventRate }).
		writtenAs(func(c *Config) string { return text(unless(c.EventRate, c.impliedEventRate())) }),
	jobText: func(c *Config) string { return text(unless(c.EventRate, eventtime.DefaultRate)) },
	onFlink: true,
}, {
	name: "disorder", group: paceGroup, placeholder: "TIME",
	help:         "Make generated times arrive out of order, by up to this much.",
	value:        field[Duration](func(c *Config) *time.Duration { return &c.Disorder }),
	decidesState: true, onFlink: true,
}, {
	name: "ttl", group: jobGroup, placeholder: "TIME",
	help:         "TTL of the state, instead of the workload's.",
	value:        field[Duration](func(c *Config) *time.Duration { return &c.TTL }),
	decidesState: true, onFlink: true, notForJar: true, stockOnly: true,
}, {
	name: "gap", group: jobGroup, placeholder: "TIME",
	help:  "For visits: how long a key must be idle to end its visit.",
	value: field[Duration](func(c *Config) *time.Duration { return &c.Gap }),
	needs: []need{timers}, decidesState: true, onFlink: true, notForJar: true, stockOnly: true,
}, {
	name: "value-size", group: jobGroup, preset: "8",
	help: "Bytes that each stored value is padded to.",
	value: field[Size](func(c *Config) *int { return &c.ValueSize }).
		writtenAs(func(c *Config) string { return text(unless(c.ValueSize, MinValueSize)) }),
	decidesState: true, onFlink: true, notForJar: true, stockOnly: true,
}, {
	name: "memory", group: jobGroup, placeholder: "SIZE",
	help:    "Memory for state (default: 2GiB in memory, 512MiB on disk).",
	value:   field[Size](func(c *Config) *int64 { return &c.Resources.Memory }),
	onFlink: true,
}, {
	name: "cache", group: jobGroup, placeholder: "SIZE|off",
	help: "The part of --memory that caches hot keys of a disk backend (default: half).",
	value: field[cacheSize](func(c *Config) *int64 { return &c.Resources.Cache }).
		writtenAs(cacheText),
	needs: []need{withinMemory},
}, {
	name: "state-dir", group: jobGroup, placeholder: "DIR",
	help: "Where a disk backend keeps its files while it runs.",
	value: field[string](func(c *Config) *string { return &c.Resources.Dir }).
		writtenAs(neverWritten),
	onFlink: true,
}, {
	name: "clock", group: jobGroup, preset: "record", enum: "record,wall",
	help:         "What moves the job's clock: record or wall.",
	value:        either("wall", func(c *Config) *bool { return &c.WallClock }),
	decidesState: true,
}, {
	name: "checkpoint-dir", group: checkpointsGroup, placeholder: "DIR",
	help:     "Save checkpoints in this folder, with one at the end of the input.",
	value:    field[string](func(c *Config) *string { return &c.Checkpoints.Dir }),
	commands: Run,
}, {
	name: "checkpoint-interval", group: checkpointsGroup, placeholder: "10s",
	help:     "Time between checkpoints.",
	value:    field[Duration](func(c *Config) *time.Duration { return &c.Checkpoints.Interval }),
	commands: Run,
}, {
	name: "checkpoint-every", group: checkpointsGroup, placeholder: "N",
	help:     "Events between checkpoints, instead of a time.",
	value:    field[Count](func(c *Config) *int64 { return &c.Checkpoints.Every }),
	commands: Run,
}, {
	name: "resume", group: checkpointsGroup,
	help:     "Go on from the latest checkpoint in the folder, on any backend and parallelism.",
	value:    field[bool](func(c *Config) *bool { return &c.Checkpoints.Resume }),
	commands: Run,
}, {
	name: "no-verify", group: checksGroup,
	help:     "Check nothing; only measure.",
	value:    field[bool](func(c *Config) *bool { return &c.NoVerify }),
	commands: Run, onFlink: true,
}, {
	name: "check-memory", group: checksGroup, placeholder: "SIZE",
	help: "Memory for the reference model (default: a quarter of the machine's). " +
		"Keys past it are checked from disk.",
	value:    field[Size](func(c *Config) *int64 { return &c.CheckMemory }),
	commands: Run, onFlink: true,
}, {
	name: "check-sample", group: checksGroup,
	help:     "Leave the keys past --check-memory unchecked, and pass all the same.",
	value:    field[bool](func(c *Config) *bool { return &c.CheckSample }),
	commands: Run,
}, {
	name: "drift", group: checksGroup, placeholder: "TIME",
	help:     "Also fail at records that would break on Flink if this much time passed inside them.",
	value:    field[Duration](func(c *Config) *time.Duration { return &c.Drift }),
	commands: Run,
}, {
	name: "max-p99", group: limitsGroup, placeholder: "TIME",
	help:     "Fail if the 99th percentile of latency is above this.",
	value:    field[Duration](func(c *Config) *time.Duration { return &c.Limits.MaxP99 }),
	commands: Run, onFlink: true,
}, {
	name: "max-state", group: limitsGroup, placeholder: "SIZE",
	help:     "Fail if the keys, fields and values in state ever take more than this.",
	value:    field[Size](func(c *Config) *int64 { return &c.Limits.MaxState }),
	commands: Run, onFlink: true,
}, {
	name: "min-rate", group: limitsGroup, placeholder: "N",
	help:     "Fail if the job handles fewer events a second than this.",
	value:    field[Count](func(c *Config) *float64 { return &c.Limits.MinRate }),
	commands: Run, onFlink: true,
}, {
	name: "find-rate", group: limitsGroup,
	help:     "Search for the highest rate that the job holds within the limits, trying each for --duration (2s).",
	value:    field[bool](func(c *Config) *bool { return &c.FindRate }),
	commands: Run, onFlink: true,
}, {
	name: "fault", group: checksGroup, placeholder: "NAME",
	help:  "Plant a fault, to see the checks fail; \"keystress list\" names them.",
	value: custom(setFault, faultText),
}, {
	name: "profile", group: outputGroup, placeholder: "KIND",
	help:     "Take profiles into --out (default: keystress-profiles). Any of: ${profiles}.",
	value:    field[Profiles](func(c *Config) *[]string { return &c.Profiles }),
	commands: Run,
	onFlink:  true,
}, {
	name: "seed", group: loadGroup, preset: "1",
	help: "The same seed gives the same events.",
	value: field[uint64](func(c *Config) *uint64 { return &c.Load.Seed }).
		writtenAs(func(c *Config) string { return strconv.FormatUint(c.Load.Seed, 10) }),
	jobText: func(c *Config) string { return textIf(c.Trace == nil || c.Disorder > 0, c.Load.Seed) },
	onFlink: true,
}}
