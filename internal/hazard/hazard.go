// Package hazard lists the hazards of keyed state. They are numbered, and not just
// named as in a result, because the model counts several for each read.
package hazard

import (
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Hazard is a situation in which a promise could break. Each time that one
// really occurs is a witness, and a promise without witnesses has not passed.
type Hazard int

// The hazards. Their names and meanings are in table.go.
const (
	Read Hazard = iota
	ItemAudited
	KeySwitch
	Expiry
	ReadBeforeDeadline
	ReadAtDeadline
	ReadAfterDeadline
	ExpiredReturned
	ExpiredInList
	ReadStamped
	LoopStep
	WriteDuringLoop
	NestedLoop
	SweepDuringLoop
	Swept
	SweepSparedRewritten
	FreeRunningSweep
	EventDelivered
	DriftChecked
	TimerFired
	TimerDeleted
	TimerSetTwice
	TimerInPast
	ItemRestored
	TimerRestored

	// The hazards from here on are staged by cases, and not counted under load.

	KindAndSetting
	HostileBytes
	PrefixKeys
	EqualHashes
	BytesReused
	ExtremeTTL
	LoopOverPages
	LoopOverHugeMap
	FlushDuringLoop
	WriteRacedSweep
	Drained
	ErrorInjected
	ErrorInLoop
	ErrorInCleanup
	ScaledIn
	ScaledOut
	StepsAfterCheckpoint
	RestoredAgain

	// The hazards from here on come only in a campaign of the usual length, so a pass does not need them.

	LargestValue
	ManyTables
	HugeRestore
	SnapshotOvertaken
	hazards
)

// Of returns the hazards that put a promise to the test.
func Of(p promise.Promise) []Hazard { return below(hazards, p) }

// UnderLoad returns those of a promise's hazards that a checked job counts.
func UnderLoad(p promise.Promise) []Hazard { return below(KindAndSetting, p) }

func below(end Hazard, p promise.Promise) (own []Hazard) {
	for h := range end {
		if table[h].promise == p {
			own = append(own, h)
		}
	}
	return own
}

func (h Hazard) String() string { return table[h].name }

// Meaning says what one witness of the hazard is.
func (h Hazard) Meaning() string { return table[h].meaning }

// Describe returns hazards as a result lists them.
func Describe(list ...Hazard) []reports.Hazard {
	var described []reports.Hazard
	for _, h := range list {
		optional := h >= LargestValue
		described = append(described, reports.Hazard{Name: h.String(), Meaning: h.Meaning(), Optional: optional})
	}
	return described
}

// Counts says how often each hazard occurred.
type Counts [hazards]int64

// Add adds other's counts to c's.
func (c *Counts) Add(other *Counts) {
	for h, n := range other {
		c[h] += n
	}
}

// Witnesses returns the counts that are not zero, by name.
func (c *Counts) Witnesses() map[string]int64 {
	witnesses := map[string]int64{}
	for h, n := range c {
		if n > 0 {
			witnesses[Hazard(h).String()] = n
		}
	}
	return witnesses
}
