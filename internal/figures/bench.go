// Package figures holds the parts of a result that come from benchmarks, comparisons,
// profiles and traces. Their JSON form is documented and stable. Their Go names are not,
// since no public function takes one.
package figures

// A Bench is a matrix of runs, each repeated.
type Bench struct {
	Cells []Cell `json:"cells"`
	// Baseline has the same cells for another build, whose repeats alternated with these.
	Baseline []Cell `json:"baseline,omitempty"`
	// Versus sets cells against those of another system.
	Versus []Versus `json:"races,omitempty"`
}

// A Cell is one combination of settings, and what its repeats measured.
type Cell struct {
	// Name is as benchstat has it: count/backend=memory/parallelism=2.
	Name string `json:"name"`
	// Settings are the flags of each repeat, with the seed.
	Settings map[string]string `json:"settings"`
	Events   int64             `json:"events"`
	Digest   string            `json:"digest,omitempty"`
	// FixedRun is set if the repeats have no common digest, since they ran for a
	// duration or on the wall clock.
	FixedRun *FixedRun `json:"fixed_run,omitempty"`
	// OutputsVary is set for a Flink job whose repeats gave different digests.
	OutputsVary bool `json:"outputs_vary,omitempty"`

	Throughput Estimate `json:"events_per_second"`
	P99        Estimate `json:"p99_ns"`
	Memory     Estimate `json:"peak_memory_bytes"`

	// Profiles, CPU and Heap are from a run of their own, which is not timed.
	Profiles []Profile `json:"profiles,omitempty"`
	CPU      *CPU      `json:"cpu,omitempty"`
	Heap     *Heap     `json:"heap,omitempty"`
}

// A FixedRun is an untimed run of a set number of events on their own clock, whose
// digest can be compared with another build's.
type FixedRun struct {
	Events int64  `json:"events"`
	Digest string `json:"digest"`
}

// An Estimate is the median of some samples, with a confidence interval for it.
type Estimate struct {
	Samples []float64 `json:"samples"`
	Median  float64   `json:"median"`
	Low     float64   `json:"low"`
	High    float64   `json:"high"`
	// Confidence is at least 0.95, given six samples or more. With fewer, the
	// interval is their range.
	Confidence float64 `json:"confidence"`
}

// A Versus is one backend's throughput against a peer's, workload by workload.
type Versus struct {
	Backend string `json:"backend"`
	Peer    string `json:"rival"`
	// Checked is set if every read was checked on the backend, though not on its peer.
	Checked bool   `json:"checked"`
	Pairs   []Pair `json:"heats"`
	// GeometricMean and Worst are of the pairs' ratios.
	GeometricMean float64 `json:"geometric_mean"`
	Worst         float64 `json:"worst"`
}

// A Pair is the median events a second of two cells that did the same work.
type Pair struct {
	Name   string  `json:"name"`
	Ours   float64 `json:"ours"`
	Theirs float64 `json:"theirs"`
	Ratio  float64 `json:"ratio"`
}

// A Comparison is how measurements differ between an old build and a new one.
type Comparison struct {
	Changes []Change `json:"changes"`
	// Outputs lists the cells that gave other outputs for the same work.
	Outputs []OutputChange `json:"outputs,omitempty"`
	// Growth lists the functions that take more CPU time than they did.
	Growth []Growth `json:"growth,omitempty"`
}

// An OutputChange is the digest of a cell's outputs, before and after.
type OutputChange struct {
	Cell string `json:"cell"`
	Old  string `json:"old"`
	New  string `json:"new"`
	// Accepted is set if the user said that outputs may change.
	Accepted bool `json:"accepted"`
}

// A Metric is something that the gate watches.
type Metric string

// The metrics.
const (
	Throughput  Metric = "throughput"
	TailLatency Metric = "p99 latency"
	Memory      Metric = "peak memory"
)

// A Change is one metric of one cell, before and after.
type Change struct {
	Cell   string   `json:"cell"`
	Metric Metric   `json:"metric"`
	Old    Estimate `json:"old"`
	New    Estimate `json:"new"`
	// Delta is the change of the median, and Threshold the most that is
	// tolerated, both as shares of the old median.
	Delta     float64 `json:"delta"`
	Threshold float64 `json:"threshold"`
	// Paired is set if the builds' repeats alternated. Delta is then the median of the
	// changes within each pair of them, and need not be that from Old to New.
	Paired bool `json:"paired,omitempty"`
	// Interval bounds the true change. With too few samples there is none.
	Interval *Interval `json:"interval,omitempty"`
	// P is the chance of samples this far apart, if nothing has changed.
	P       float64 `json:"p"`
	Outcome Outcome `json:"outcome"`
}

// An Interval is a confidence interval for a change, in shares of the old median.
type Interval struct {
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	Confidence float64 `json:"confidence"`
}

// An Outcome is what the gate makes of a change.
type Outcome string

// The outcomes.
const (
	Worse  Outcome = "worse"
	Better Outcome = "better"
	// Same means that a regression past the threshold is ruled out.
	Same Outcome = "same"
	// Noisy means that such a regression is neither shown nor ruled out.
	Noisy  Outcome = "noisy"
	TooFew Outcome = "too-few-samples"
)

// A Growth is a function's own CPU time in a cell, in nanoseconds an event.
type Growth struct {
	Cell     string  `json:"cell"`
	Function string  `json:"function"`
	Old      float64 `json:"old_ns"`
	New      float64 `json:"new_ns"`
}
