package figures

import (
	"fmt"
	"time"
)

// Unknown stands for a count of items or bytes that a backend does not tell.
const Unknown = -1

// TimersKind is the [State.Kind] of an operator's timers.
const TimersKind = "timers"

// A StateHistory is the size of one state, summed over all subtasks, as a run went on.
// Timers are a state of their own.
type StateHistory struct {
	State
	// Operator tells apart the states of a job that has several operators.
	Operator string `json:"operator,omitempty"`
	// Estimated is set if the sizes are not exact counts, or include what has expired.
	Estimated bool `json:"estimated,omitempty"`
	// Sizes are in the order of their events. The last is that at the end of the load.
	Sizes []StateSize `json:"sizes"`

	// DelayMillis, for timers, is the farthest ahead of the clock that one was set, or 0 if that is not known.
	DelayMillis int64 `json:"delay_ms,omitempty"`
	// Aligned, for timers, says that those of different keys share their times, as the ends of windows do.
	Aligned bool `json:"aligned,omitempty"`
}

// A StateSize is one point of a [StateHistory].
type StateSize struct {
	// Events counts those handled, from the start of the input.
	Events int64 `json:"events"`
	// Millis is the job's clock.
	Millis int64 `json:"clock_ms"`
	// Items are values, list elements, map entries or timers, and Bytes are those of
	// their keys, fields and values. Either may be [Unknown].
	Items int64 `json:"items"`
	Bytes int64 `json:"bytes"`
	// Writes counts the items written so far, new or not, or the timers set. It is 0 if it is not known.
	Writes int64 `json:"writes,omitempty"`
}

// Sizing says where the state of a run is heading. All that it says of the future is an estimate.
type Sizing struct {
	// EventRate is the events in a second of the job's time.
	EventRate float64   `json:"event_rate"`
	States    []Outlook `json:"states"`
	// Projection is nil if the trend of some state is not known.
	Projection *Projection `json:"projection,omitempty"`
	// HotKeyParallelism is the least at which the hottest key, with its HotKeyShare of
	// the events, is a whole subtask's share. More subtasks then add no throughput.
	HotKeyShare       float64 `json:"hot_key_share,omitempty"`
	HotKeyParallelism int64   `json:"hot_key_parallelism,omitempty"`
}

// A Trend is what a state's size was doing at the end of a run.
type Trend string

// The trends.
const (
	// Level means that it was seen to have levelled off.
	Level Trend = "level"
	// Rising means that it has not, but is expected to.
	Rising Trend = "rising"
	// Growing means that nothing is in sight to stop it.
	Growing Trend = "growing"
	// Untold means that the run was too short to tell.
	Untold Trend = "unknown"
)

// A Bound is what a rising state is expected to be stopped by.
type Bound string

// The bounds. That by timers assumes that they clear the state, unless the run has shown that they do not.
const (
	ByTTL    Bound = "ttl"
	ByTimers Bound = "timers"
	ByKeys   Bound = "keys"
)

// An Outlook is the future of one state. Its counts may be [Unknown].
type Outlook struct {
	Name     string `json:"name"`
	Operator string `json:"operator,omitempty"`
	Trend    Trend  `json:"trend"`
	Bound    Bound  `json:"bound,omitempty"`
	// Items and Bytes are those at the end of the run.
	Items int64 `json:"items"`
	Bytes int64 `json:"bytes"`

	// Level is the size at which it levels off, with the events and the job's time from the start until then.
	Level *StateSize `json:"level,omitempty"`
	// Hourly is what a growing state gains in an hour of the job's time.
	Hourly *StateSize `json:"hourly,omitempty"`
	// Later are its sizes in runs 2, 5, 10, 20, 50 and 100 times as long.
	Later []StateSize `json:"later,omitempty"`
}

// A Projection is the size of all states together, AfterMillis of the job's time from the start.
type Projection struct {
	// LevelsOff is false if some state keeps growing. The sizes are then those of a day after the run's end.
	LevelsOff   bool  `json:"levels_off"`
	AfterMillis int64 `json:"after_ms"`
	// Items and Bytes may be [Unknown].
	Items int64 `json:"items"`
	Bytes int64 `json:"bytes"`
	// MemoryBytes is for a backend that keeps its state there, and DiskBytes for any other.
	MemoryBytes int64 `json:"memory_bytes,omitempty"`
	DiskBytes   int64 `json:"disk_bytes,omitempty"`
}

// A RateSearch is the search for the highest rate that keeps a run's limits, in events a second.
type RateSearch struct {
	// Highest is 0 if no rate kept them.
	Highest float64 `json:"highest"`
	Trials  []Trial `json:"trials"`
}

// A Trial is one run of a [RateSearch].
type Trial struct {
	Rate float64 `json:"rate"`
	// P99 is 0 if it is not known.
	P99 time.Duration `json:"p99_ns"`
	// Problem says why the rate is too high, or is empty.
	Problem string `json:"problem,omitempty"`
}

// Title names the state in a sentence.
func (o Outlook) Title() string {
	if o.Operator == "" {
		return fmt.Sprintf("state %.80q", o.Name)
	}
	return fmt.Sprintf("state %.80q of %.80q", o.Name, o.Operator)
}
