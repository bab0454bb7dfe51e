// Package reports holds the result of a command, and its renderings. One
// [Result] feeds them all. The package knows nothing of how results come about.
package reports

import (
	"cmp"
	"fmt"
	"time"

	"github.com/keystress/keystress/internal/figures"
)

// Format is the version of the JSON form of a [Result]. It changes only when a
// member is removed or changes its meaning.
const Format = 1

// A Verdict is the outcome of a command, or of one promise.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	// Inconclusive means that nothing failed, but too little was put to the test.
	Inconclusive Verdict = "inconclusive"
	// Unchecked means that checking was off, or that this build cannot check it.
	Unchecked Verdict = "unchecked"
	// NotExercised is for a promise that a run's workload had no occasion to break.
	NotExercised Verdict = "not-exercised"
	// Waived is for a promise that is broken or was not put to the test, and that the user has excused.
	Waived Verdict = "waived"
	// Error means that the command could not be carried out.
	Error       Verdict = "error"
	Interrupted Verdict = "interrupted"
)

// ExitStatus returns the status that a command exits with.
func (v Verdict) ExitStatus() int {
	switch v {
	case Pass, Unchecked:
		return 0
	case Fail:
		return 1
	case Inconclusive:
		return 3
	case Interrupted:
		return 130
	default:
		return 2
	}
}

// A Result is what one command found.
type Result struct {
	Format  int     `json:"format"`
	Command string  `json:"command"`
	Verdict Verdict `json:"verdict"`
	// Reason gives the cause of the verdict. Most passes need none.
	Reason string `json:"reason,omitempty"`
	// Notes are cautions that do not change the verdict.
	Notes []string `json:"notes,omitempty"`
	Seed  uint64   `json:"seed"`
	// Repeat is a shell command that does the same again.
	Repeat string `json:"repeat,omitempty"`
	// Settings are the flags that shaped the work, by name, without the seed.
	Settings map[string]string `json:"settings,omitempty"`
	Machine  Machine           `json:"machine"`
	Build    Build             `json:"build"`
	Started  time.Time         `json:"started"`
	// Seconds is how long the whole command took.
	Seconds float64 `json:"seconds"`
	// Parts identifies the results that were merged into this one.
	Parts []string `json:"parts,omitempty"`

	Promises []Promise `json:"promises,omitempty"`
	// Witnesses counts how often each hazard occurred, by its name.
	Witnesses  map[string]int64 `json:"witnesses"`
	Violations []Violation      `json:"violations,omitempty"`

	// SkippedRows counts the bad rows of a trace that were left out.
	SkippedRows int64 `json:"skipped_rows,omitempty"`

	// The parts below belong to particular commands.

	*Run
	*figures.Inspection
	Checkpoints *Checkpoints `json:"checkpoints,omitempty"`
	Crash       *Crash       `json:"crash,omitempty"`
	// Job is that of verify --jar.
	Job *figures.Job `json:"job,omitempty"`
	// IdleState is that of an operator's check.
	IdleState  []IdleState         `json:"idle_state,omitempty"`
	Campaign   *Campaign           `json:"campaign,omitempty"`
	Bench      *figures.Bench      `json:"bench,omitempty"`
	Comparison *figures.Comparison `json:"comparison,omitempty"`
	// Checks are the cases of replay, or the faults of selftest.
	Checks []Check `json:"checks,omitempty"`
}

// A Machine is where a result was measured.
type Machine struct {
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	CPU         string `json:"cpu"`
	Cores       int    `json:"cores"` // that the process may use
	MemoryBytes uint64 `json:"memory_bytes"`
}

// A Build is the program that gave a result.
type Build struct {
	Version      string `json:"version"`
	Go           string `json:"go"`
	RaceDetector bool   `json:"race_detector"`
}

// A Promise is a rule, and how it fared.
type Promise struct {
	Name      string   `json:"name"`
	Statement string   `json:"statement"`
	Verdict   Verdict  `json:"verdict"`
	Hazards   []Hazard `json:"hazards,omitempty"`
	// Note says why the promise is unchecked.
	Note string `json:"note,omitempty"`
	// Waiver is the name and the reason of the user's waiver of the whole promise.
	Waiver string `json:"waiver,omitempty"`
}

// A Hazard is a situation that tests a promise. [Result.Witnesses] has its count.
type Hazard struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	// Optional is set if the promise can pass without a witness of it.
	Optional bool `json:"optional,omitempty"`
}

// A Violation is a broken promise. Members that do not apply are empty.
type Violation struct {
	Promise string `json:"promise"`
	// Situation tells apart the ways of breaking one promise, as by a store's call or an operator's state.
	Situation string `json:"situation,omitempty"`
	Problem   string `json:"problem"`
	Where     string `json:"where,omitempty"`
	State     string `json:"state,omitempty"`
	// Declared is the state's kind and TTL.
	Declared string `json:"declared,omitempty"`
	Key      string `json:"key,omitempty"`
	Field    string `json:"field,omitempty"`
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Detail is more lines, such as stacks.
	Detail string `json:"detail,omitempty"`

	// Timeline tells the smallest case found that breaks the promise or, if History
	// is set, what had happened to the key.
	Timeline []Moment `json:"timeline,omitempty"`
	History  bool     `json:"history,omitempty"`
	// Setup has the states and the settings that the case is run with, a line for each.
	Setup []string `json:"setup,omitempty"`
	// ShrinkingTimedOut is set if a smaller case might have been found in more time.
	ShrinkingTimedOut bool   `json:"shrinking_timed_out,omitempty"`
	CaseFile          string `json:"case_file,omitempty"`
	// Replay is the shell command that runs that case.
	Replay string `json:"replay,omitempty"`
	// Flaky is set if the case does not fail every time.
	Flaky bool `json:"flaky,omitempty"`
	// Seen counts the cases of a campaign that showed it, and FoundSeconds is how
	// long the first took to come.
	Seen         int     `json:"seen,omitempty"`
	FoundSeconds float64 `json:"found_seconds,omitempty"`
	// Waiver is the name and the reason of the waiver that excuses it, if any does.
	Waiver string `json:"waiver,omitempty"`
}

// Name returns the promise, with the situation if there is one.
func (v Violation) Name() string {
	if v.Situation == "" {
		return v.Promise
	}
	return v.Promise + "/" + v.Situation
}

// TimelineTitle says what the timeline tells.
func (v Violation) TimelineTitle() string {
	if v.History {
		return "The key's history"
	}
	return "The smallest case found that breaks it"
}

// A Moment is one line of a timeline.
type Moment struct {
	// At is the clock, in milliseconds.
	At int64 `json:"at"`
	// Clock, if set, is the exact time, for a subject whose clock is finer.
	Clock string     `json:"clock,omitempty"`
	Kind  MomentKind `json:"kind"`
	// Item names the key, state and field concerned, if there is just one.
	Item string `json:"item,omitempty"`
	Text string `json:"text"`
	// Skipped, if set, is the number of moments that this line stands for.
	Skipped int `json:"skipped,omitempty"`
}

// When returns the moment's time, for a person.
func (m Moment) When() string { return cmp.Or(m.Clock, fmt.Sprint(m.At, " ms")) }

// A MomentKind is what happened at a moment.
type MomentKind string

// The kinds of moment.
const (
	Written MomentKind = "written"
	Removed MomentKind = "removed"
	Read    MomentKind = "read"
	Expired MomentKind = "expired"
	Swept   MomentKind = "swept"
	Record  MomentKind = "record"
	Output  MomentKind = "output"
	Other   MomentKind = "other"
	Broken  MomentKind = "broken"
)

// A Campaign is a search with generated cases: that of verify, or of a Go test.
type Campaign struct {
	// Shards lists those of ShardCount, from 1, that the result covers.
	Shards     []int `json:"shards"`
	ShardCount int   `json:"shard_count"`
	Cases      int64 `json:"cases"`
	Steps      int64 `json:"steps"`
}

// A Check is one named thing that passed or did not.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Note    string  `json:"note,omitempty"`
	Seconds float64 `json:"seconds"`
	// Steps is the size of the case, or of the smallest that caught the fault.
	Steps int `json:"steps,omitempty"`
}
