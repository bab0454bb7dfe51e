package cli

import (
	"os"

	"github.com/alecthomas/kong"
)

// longHelp has the help that is too long for a struct tag, which cannot be continued on another line.
// A flag names its entry in the tag "long". As variables of the parser, all of these would be expanded
// for every flag, which doubles the time that a command takes to start.
var longHelp = map[string]string{
	"workload": "Any of: ${workloads} " +
		"(default: the program's own, or else count, pairs, totals, clicks and visits).",
	"against":  "Compare memory with flink-heap, and other backends with flink-rocksdb.",
	"repeats":  "Timed runs of each cell (default: 10, or 3 with --against).",
	"baseline": "Time another build and this one alternately, and compare them. With --jar, the older jar.",
	"max_repeats": "Add repeats, up to this many, while a cell is too noisy to judge " +
		"(default: eight times --repeats).",
	"profile": "Profile one more run of each cell, into --out " +
		"(default: keystress-profiles). Any of: ${profiles}.",
	"out": "Save result.json, report.html, junit.xml, summary.md and any profiles in this " +
		"folder.",
	"case_dir": "Save failing cases in this folder " +
		"(default: that of --out, or keystress-failures).",
	"memory_threshold":  "The growth of peak memory that is tolerated (default: --threshold).",
	"latency_threshold": "The growth of p99 latency that is tolerated (default: five times --threshold).",
	"jar":               "The Flink job in this jar, on the Flink in FLINK_HOME. Its own arguments go after --.",
	"jvm_arg":           "Pass this to java, as for a debugger.",
	"input": "A few records of a source: lines, JSON Lines or CSV " +
		"(default: the job's own fromData, or made-up ones).",
	"operator": "Take this operator alone; --input then has records of its own input.",
	"ids": "The fields whose values keep coming anew, as order ids do, or \"none\" " +
		"(default: guessed, and shown).",
	"lateness": "Check that results are the same when records come up to this late.",
	"drains":   "Check that nothing is left of a key once it has been idle this long.",
	"budget":   "Search for this long (default: 1,600 cases, and more while a witness is missing).",
}

// withLongHelp has the help show [longHelp], with some variables.
func withLongHelp(vars kong.Vars) kong.Option {
	return kong.ValueFormatter(func(flag *kong.Value) string {
		if text, ok := longHelp[flag.Tag.Get("long")]; ok {
			return os.Expand(text, func(name string) string { return vars[name] })
		}
		return kong.DefaultHelpValueFormatter(flag)
	})
}
