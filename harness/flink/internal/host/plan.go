package host

// A Plan says how to put the job under load. LoadGraph.java builds it.
type Plan struct {
	// File gets the job's graph, which has the ID JobID.
	File  string `json:"file"`
	JobID string `json:"jobID"`
	// The job's subtasks connect to Host and Port, and show the Token.
	Host  string `json:"host"`
	Port  int    `json:"port"`
	Token string `json:"token"`
	// Sources are the operators in whose place records enter.
	Sources     []int `json:"sources"`
	Parallelism int   `json:"parallelism"`
	// Options are Flink's.
	Options map[string]string `json:"options"`
	// Start is what the clocks of the keyed operators begin at.
	Start int64 `json:"start"`
	// MarkerEvery is the records between two latency markers of a source's subtask.
	MarkerEvery int64 `json:"markerEvery"`
	// IsStock says that the job takes bytes, has no watermarks, and emits the hashes of its outputs.
	IsStock bool `json:"isStock"`
	// RoutesByKey says that each subtask of a first keyed operator gets all its records from one of a source.
	RoutesByKey bool `json:"routesByKey"`
	// Discards drops each record once the source has made it.
	Discards   bool `json:"discards"`
	Profiles   bool `json:"profiles"`
	WeighsHeap bool `json:"weighsHeap"`
}

// Planned describes the job that a [Plan] has given.
type Planned struct {
	Reporters []Reporter
	// Jars are the job's class path.
	Jars []string
	// WallClock is set if the job reads the time and sets processing-time timers, and so keeps the real clock.
	WallClock bool
}

// A Reporter is an operator whose subtasks report on the run.
type Reporter struct {
	// Node is the index of one of the job's operators or, for a sink, a number after those.
	Node     int
	Kind     ReporterKind
	Subtasks int
}

// A ReporterKind says what a [Reporter] counts.
type ReporterKind string

// A source counts the records that it makes, a keyed operator those that it gets, and a sink the outputs.
const (
	SourceReporter ReporterKind = "source"
	KeyedReporter  ReporterKind = "keyed"
	SinkReporter   ReporterKind = "sink"
)

// Plan writes the job's graph, with keystress's sources and sinks in the place of its own.
func (h *Host) Plan(plan Plan) (*Planned, error) {
	return ask[*Planned](h, request{Op: "plan", Plan: &plan})
}
