package figures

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

	// The members below make a projection better. Each is zero if it is not known.

	// Writes counts the items that were written, new or not, or the timers that were set.
	Writes int64 `json:"writes,omitempty"`
	// DelayMillis, for timers, is the farthest ahead of the clock that one was set.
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
}
