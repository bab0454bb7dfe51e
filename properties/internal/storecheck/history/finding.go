package history

import (
	"github.com/keystress/keystress/properties/promise"
)

// A Finding is one way in which a promise was broken.
type Finding struct {
	Promise promise.Promise `json:"promise"`
	// Situation tells findings of one promise apart, mostly by the call that
	// showed them, so that a known bug does not hide a new one.
	Situation string   `json:"situation"`
	Problem   string   `json:"problem"`
	Timeline  []string `json:"timeline,omitempty"`
	Stacks    string   `json:"stacks,omitempty"`
}

// Name is the name by which the finding is reported and waived.
func (f Finding) Name() string { return string(f.Promise) + "/" + f.Situation }

// A Hazard is a situation in which a promise could break.
type Hazard string

// The hazards.
const (
	ValueTraced        Hazard = "values traced to their write"
	ReadAfterDelete    Hazard = "reads after a delete"
	ReadAfterOverwrite Hazard = "reads after an overwrite"
	ReadExpired        Hazard = "reads of an expired entry"
	ReadJustExpired    Hazard = "reads in the first millisecond of expiry"
	ReadLive           Hazard = "reads of a live entry"
	ReadLastMoment     Hazard = "reads in an entry's last millisecond"
	ReadRevived        Hazard = "reads of a value set over an expired one"
	EntryListed        Hazard = "entries that had to be listed"
	ListedBesideCalls  Hazard = "entries that had to be listed beside other calls"
	ExpiredDuringScan  Hazard = "entries that expired during a scan"
	OverdueCounted     Hazard = "entries that had to be reclaimed"
	ReadAfterReopen    Hazard = "reads of a write from before a reopening"
	CallReturned       Hazard = "calls that returned"
	ConcurrentCall     Hazard = "calls from concurrent workers"
	Closed             Hazard = "searches for goroutines after Close"
)

// Witnesses counts how often each hazard really occurred.
type Witnesses map[Hazard]int

func (w Witnesses) countIf(occurred bool, hazard Hazard) {
	if occurred {
		w[hazard]++
	}
}
