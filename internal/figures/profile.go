package figures

// A Profile is a file for "go tool pprof" or "go tool trace".
type Profile struct {
	Kind string `json:"kind"`
	// File is its name, beside the saved result.
	File string `json:"file"`
	// Data is its content, until the result has been saved.
	Data []byte `json:"-"`
}

// CPU is a summary of a CPU profile.
type CPU struct {
	Seconds float64 `json:"seconds"`
	// Parts divide Seconds between the stages of a run.
	Parts []Part `json:"parts"`
	// Functions are those with the most time of their own, in that order, and the
	// costliest of the user's.
	Functions []Function `json:"functions"`
	// Flame is the call tree, without its thinnest branches.
	Flame *Frame `json:"flame,omitempty"`
}

// Heap is a summary of a heap profile: the memory in use, by where it was allocated.
type Heap struct {
	Bytes float64 `json:"bytes"`
	// Functions and Flame are as for [CPU], in bytes.
	Functions []Function `json:"functions"`
	Flame     *Frame     `json:"flame,omitempty"`
}

// A Part is a stage of a run, such as the backend, and its CPU time.
type Part struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// A Function has a cost by itself, and a total with that of its callees. Both are
// CPU seconds or, in a [Heap], bytes.
type Function struct {
	Name  string  `json:"name"`
	Self  float64 `json:"self"`
	Total float64 `json:"total"`
	// User is set for the user's code, as opposed to a runtime's or a library's.
	User bool `json:"user,omitempty"`
}

// A Frame is a function on one path of calls, with its callees.
type Frame struct {
	Name string `json:"name"`
	Part string `json:"part"`
	// User is as for a [Function].
	User bool `json:"user,omitempty"`
	// Seconds is its cost in a [CPU], and Bytes in a [Heap].
	Seconds float64  `json:"seconds"`
	Bytes   float64  `json:"bytes,omitempty"`
	Calls   []*Frame `json:"calls,omitempty"`
}

// Cost returns the frame's seconds or its bytes, whichever it has.
func (f *Frame) Cost() float64 { return max(f.Seconds, f.Bytes) }
