package cli

import "github.com/alecthomas/kong"

// longHelp has the help that is too long for a struct tag, which cannot be continued on another line.
var longHelp = kong.Vars{
	"workload_help": "Any of: ${workloads} " +
		"(default: the program's own, or else count, pairs, totals, clicks and visits).",
	"against_help":  "Compare memory with flink-heap, and other backends with flink-rocksdb.",
	"repeats_help":  "Timed runs of each cell (default: 10, or 3 with --against).",
	"baseline_help": "Time another build and this one alternately, and compare them. With --jar, the older jar.",
	"max_repeats_help": "Add repeats, up to this many, while a cell is too noisy to judge " +
		"(default: eight times --repeats).",
	"profile_help": "Profile one more run of each cell, into --out " +
		"(default: keystress-profiles). Any of: ${profiles}.",
	"out_help": "Save result.json, report.html, junit.xml, summary.md and any profiles in this " +
		"folder.",
	"case_dir_help": "Save failing cases in this folder " +
		"(default: that of --out, or keystress-failures).",
	"memory_threshold_help":  "The growth of peak memory that is tolerated (default: --threshold).",
	"latency_threshold_help": "The growth of p99 latency that is tolerated (default: five times --threshold).",
	"jar_help":               "The Flink job in this jar, on the Flink in FLINK_HOME. Its own arguments go after --.",
	"jvm_arg_help":           "Pass this to java, as for a debugger.",
	"input_help": "A few records of a source: lines, JSON Lines or CSV " +
		"(default: the job's own fromData, or made-up ones).",
	"operator_help": "Take this operator alone; --input then has records of its own input.",
	"ids_help": "The fields whose values keep coming anew, as order ids do, or \"none\" " +
		"(default: guessed, and shown).",
	"lateness_help": "Check that results are the same when records come up to this late.",
	"drains_help":   "Check that nothing is left of a key once it has been idle this long.",
	"budget_help":   "Search for this long (default: 1,600 cases, and more while a witness is missing).",
}
