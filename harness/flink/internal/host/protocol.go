package host

// The types in this file are the messages. Protocol.java has their Java halves.

// A Load names a job, and says what it may do.
type Load struct {
	Jar       string   `json:"jar"`
	MainClass string   `json:"mainClass"`
	ClassPath []string `json:"classPath"`
	Args      []string `json:"args"`
	Scratch   string   `json:"scratch"`
	// Operator, if set, is the only one to keep, with a source for each of its inputs.
	Operator     string `json:"operator"`
	AllowNetwork bool   `json:"allowNetwork"`
	RunAsync     bool   `json:"runAsync"`
	// Debugging lets a call take any time.
	Debugging bool `json:"debugging"`
	// OtherHashes gives objects other identity hashes than they have in a JVM without it.
	OtherHashes bool `json:"otherHashes"`
}

// A Job is a graph. Each operator comes after its inputs, and is known by its index.
type Job struct {
	Name      string
	Operators []Operator
	// CheckpointMillis is the interval that the job asks for, and not positive if it asks for none.
	CheckpointMillis int64
}

// A Role says whether an operator runs.
type Role string

// The roles. Records enter in the place of a source or of a skipped operator.
const (
	Source     Role = "source"
	Sink       Role = "sink"
	Skipped    Role = "skipped"
	Watermarks Role = "watermarks"
	Async      Role = "async"
	Runs       Role = "operator"
)

// An Operator is a node of a job's graph.
type Operator struct {
	// Name is unique in the job. ID is the hash by which a savepoint knows the operator.
	Name, UID, ID string
	// Unmasked is Name as the job has it, which may hold an argument. It is for matching only.
	Unmasked string `json:"-"`
	Role     Role
	// Why is "async" or the class of an operator that is skipped.
	Why string
	// Kind is Flink's class, and Function the user's.
	Kind, Function string
	// Broadcasts are those of Inputs whose records go to every subtask.
	Inputs, Broadcasts []int
	// KeyType is empty if it has no key.
	KeyType string
	// Kryo has the classes in its output for which Flink falls back on Kryo.
	Kryo []string
	// MaxParallelism is not positive if the job leaves it to Flink.
	MaxParallelism int
	// Lateness is what its own watermarks allow, in milliseconds, or -1.
	Lateness int64
	// Shape is set where records enter, and Elements if the job has its own there.
	Shape    *Shape
	Elements []string
}

// A Shape is the type of a record or of a part of one.
type Shape struct {
	// Name is that of the field or, at the top, of the class. Aliases come from annotations.
	Name    string
	Aliases []string
	// Kind is string, integer, long, decimal, boolean, time, enum, object, list, map or unknown.
	Kind string
	// Parts are an object's fields, or the one type of a list's or a map's values.
	Parts  []Shape
	Values []string // of an enum
}

// A State is one that an operator has declared.
type State struct {
	Name, Kind string
	TTL        int64
	Kryo       []string
	DeclaredAt string
}

// An Input is a record, for the source with an index. At is the clock, and Time the
// timestamp that the source gives it, as Kafka would.
type Input struct {
	Source int    `json:"source"`
	At     int64  `json:"at"`
	Time   int64  `json:"time"`
	Text   string `json:"text"`
}

// A Setup says how to run one operator. Those before it run plainly. Members that
// operator.Setup has too mean the same.
type Setup struct {
	Operator    int    `json:"operator"`
	Parallelism int    `json:"parallelism"`
	RocksDB     bool   `json:"rocksDB"`
	Checkpoint  []byte `json:"checkpoint"`
	Only        []byte `json:"only"`
	Quiet       bool   `json:"quiet"`
	MaxWork     int64  `json:"maxWork"`
	OtherChance bool   `json:"otherChance"`
	// NoExpiry stops the clock of the TTLs.
	NoExpiry bool `json:"noExpiry"`
	// DriftAfter, if positive, moves that clock by a millisecond once a call has read it so often.
	DriftAfter    int  `json:"driftAfter"`
	KeepAlive     bool `json:"keepAlive"`
	RecheckKeys   bool `json:"recheckKeys"`
	WatchValues   bool `json:"watchValues"`
	WatchFields   bool `json:"watchFields"`
	FollowOutputs bool `json:"followOutputs"`
}

// A Key is a record's key. Shown is JSON.
type Key struct {
	Encoded []byte
	Hash    int32
	Shown   string
}

// An Origin is a record's position, or a timer's time.
type Origin struct {
	Position int64
	Timer    bool
}

// A Transcript is what a session has shown. A key is an index into Keys, and a state
// one into the operator's states.
type Transcript struct {
	Keys    []Key
	Outputs []struct {
		Key    int
		Origin Origin
		Text   string
	}
	Firings []Firing
	// Removals counts, for each state, those in records and those in timers.
	Removals   [][2]int64
	Selections []struct {
		Origin                     Origin
		Key, Again, Decoded, After Key
	}
	Unstored []struct {
		State, Key          int
		Origin              Origin
		Before, After, Line string
	}
	// ChangedFields are those of the user's function, under [Setup.WatchFields].
	ChangedFields                   []string
	Inputs, Results, Swept, Decoded int64
	// ExpiredReads counts the expired items in state that was read.
	ExpiredReads int64
	// ClockReadings is the most in any call that read an item in its last millisecond.
	ClockReadings int
	// FailedIn is set if the operator failed in a record or a timer.
	FailedIn *struct {
		Origin Origin
		Key    int
		// ExpiredState is the last in which a read met an item that had expired, or was about to.
		ExpiredState *int
	}
}

// A Firing is a timer's.
type Firing struct {
	Key             int
	At, Clock       int64
	ByTimer, Failed bool
	Writes          []struct {
		State int
		Text  string
	}
	Revived *struct {
		State           int
		Stamp, Deadline int64
	}
}

// A Probe is what has become of some records in the whole job.
type Probe struct {
	Records []Probed
	// States and Received, the number of records, are for each operator.
	States   [][]State
	Received []int64
	// Stalled is set for an operator with timers in event time, whose watermark never moves.
	Stalled []bool
	Faults  []Fault
}

// A Probed is what has become of one record.
type Probed struct {
	// Timestamp is the one that the job gives the record, if it gives one.
	Timestamp *int64
	// Keys has the first key that the record led to in each operator.
	Keys map[int]Key
}

// A Fault is a failure at a record of a probe, or at position -1 as an operator opened.
type Fault struct {
	Position int
	Failure  *Failure
}

// A Stop is a reason for which the host itself has ended some work.
type Stop string

// The stops.
const (
	TooMuchWork  Stop = "work"
	Hang         Stop = "hang"
	TimerLoop    Stop = "loop"
	BadRecord    Stop = "record"
	NoClass      Stop = "class"
	NoOperator   Stop = "operator"
	OtherVersion Stop = "version"
)

// A Failure is what Java has thrown, as an error.
type Failure struct {
	Stop Stop
	// Operator is the one that was running, or -1.
	Operator int
	// Thrown is the class of the innermost cause, whose message is the last.
	Thrown   string
	Messages []string
	// Line is the innermost frame of the job's own code, if there is one.
	Line  string
	Stack []string
	// Linkage is set if a class or a member is missing, and Network if a socket was refused.
	Linkage, Network bool
}

func (f *Failure) Error() string {
	message := f.Messages[len(f.Messages)-1]
	if f.Line == "" {
		return message
	}
	return message + ", at " + f.Line
}
