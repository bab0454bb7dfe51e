package reports

import "github.com/keystress/keystress/internal/figures"

// A Run is the measurements of load pushed through a job.
type Run struct {
	Events  int64 `json:"events"`
	Outputs int64 `json:"outputs"`
	// LoadSeconds runs from the first event to the end of the final flush. It
	// leaves out the audit that follows.
	LoadSeconds     float64 `json:"load_seconds"`
	EventsPerSecond float64 `json:"events_per_second"`
	// Digest is 16 hexadecimal digits. A run on the wall clock, or one that did
	// not reach the end of its input, has none.
	Digest string `json:"digest,omitempty"`
	// Input says what a trace was taken to be.
	Input string `json:"input,omitempty"`
	// CheckedKeyShare is the share of keys whose every read was checked.
	CheckedKeyShare float64 `json:"checked_key_share"`
	// SpilledKeyShare is the share of keys that the model had no room for, and
	// that were checked from files.
	SpilledKeyShare float64 `json:"spilled_key_share,omitempty"`

	// PeakMemoryBytes is the most that the whole process had resident.
	PeakMemoryBytes int64 `json:"peak_memory_bytes"`
	State           State `json:"state"`
	// States has the size of each state over time.
	States []figures.StateHistory `json:"states,omitempty"`
	// Sizing says where each is heading.
	Sizing *figures.Sizing `json:"sizing,omitempty"`
	// RateSearch is set if the run's rate is the outcome of one.
	RateSearch *figures.RateSearch `json:"rate_search,omitempty"`
	// SubtaskEvents counts the events that each subtask handled.
	SubtaskEvents []int64 `json:"subtask_events"`
	// HotKeys are the most frequent keys, the hottest first.
	HotKeys []HotKey `json:"hot_keys"`
	// HotKeysSampled is set if their shares are estimated from a sample.
	HotKeysSampled bool `json:"hot_keys_sampled"`

	Latency *Latency `json:"latency,omitempty"`
	// Rate is set if the load came on a schedule.
	Rate     *Rate             `json:"rate,omitempty"`
	Series   []Sample          `json:"series,omitempty"`
	Profiles []figures.Profile `json:"profiles,omitempty"`
	CPU      *figures.CPU      `json:"cpu,omitempty"`
	Heap     *figures.Heap     `json:"heap,omitempty"`
}

// State is what a backend holds, and what it has asked of its store.
type State struct {
	Items       int64 `json:"items"`
	Bytes       int64 `json:"bytes"`
	MemoryBytes int64 `json:"memory_bytes"`
	DiskBytes   int64 `json:"disk_bytes"`
	StoreReads  int64 `json:"store_reads"`
	StoreWrites int64 `json:"store_writes"`
}

// A HotKey is a key and its share of all events.
type HotKey struct {
	// Key is in quotes, unless it is plain to read without.
	Key   string  `json:"key"`
	Share float64 `json:"share"`
}
