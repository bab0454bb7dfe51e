package promise

// A Hazard is a situation in which a promise could break. Each time that one
// really occurs is a witness, and a promise without witnesses has not passed.
type Hazard int

// The hazards. Their names and meanings are in the table below.
const (
	Read Hazard = iota
	ItemAudited
	KeySwitch
	Expiry
	ReadBeforeDeadline
	ReadAtDeadline
	ReadAfterDeadline
	ExpiredReturned
	ReadStamped
	LoopStep
	WriteDuringLoop
	NestedLoop
	SweepDuringLoop
	Swept
	SweepSparedRewritten
	EventDelivered
	DriftChecked
	hazards
)

var hazardTable = [hazards]struct {
	name    string
	promise Promise
	meaning string
}{
	Read:                 {"read-checked", ModelAgreement, "a read was compared with the model"},
	ItemAudited:          {"item-audited", ModelAgreement, "a stored item was compared with the model"},
	KeySwitch:            {"key-switch", Isolation, "a record followed one of another key on its subtask"},
	Expiry:               {"expiry", TTLVisibility, "an item expired, and a read or a sweep came to it"},
	ReadBeforeDeadline:   {"read-1ms-before-deadline", TTLVisibility, "an item was read in its last millisecond"},
	ReadAtDeadline:       {"read-at-deadline", TTLVisibility, "an item was read at the instant of its expiry"},
	ReadAfterDeadline:    {"read-1ms-after-deadline", TTLVisibility, "an item was read a millisecond after its expiry"},
	ExpiredReturned:      {"expired-returned", TTLVisibility, "a return-expired read gave an expired item"},
	ReadStamped:          {"read-stamped", TTLVisibility, "an on-read read moved a stamp"},
	LoopStep:             {"loop-step", Loops, "a loop gave an entry"},
	WriteDuringLoop:      {"write-during-loop", Loops, "a map was changed with a loop open on it"},
	NestedLoop:           {"nested-loop", Loops, "a loop started inside another on the same map"},
	SweepDuringLoop:      {"sweep-during-loop", Loops, "cleanup deleted from a map with a loop open on it"},
	Swept:                {"item-swept", CleanupComplete, "cleanup deleted an item"},
	SweepSparedRewritten: {"sweep-met-rewritten-item", CleanupSafe, "cleanup came for an item that had been stamped since it was indexed"},
	EventDelivered:       {"event-delivered", Delivery, "an event's subtask, order and stamp were checked"},
	DriftChecked:        {"loop-checked-for-drift", SurvivesDrift, "a loop over a map with a TTL was checked for drift"},
}

// Hazards returns all hazards.
func Hazards() []Hazard {
	all := make([]Hazard, hazards)
	for h := range all {
		all[h] = Hazard(h)
	}
	return all
}

func (h Hazard) String() string { return hazardTable[h].name }

// Promise returns the promise that the hazard puts to the test.
func (h Hazard) Promise() Promise { return hazardTable[h].promise }

// Meaning says what one witness of the hazard is.
func (h Hazard) Meaning() string { return hazardTable[h].meaning }

// Witnesses counts how often each hazard occurred.
type Witnesses [hazards]int64

// Add adds other's counts to w's.
func (w *Witnesses) Add(other *Witnesses) {
	for h, n := range other {
		w[h] += n
	}
}
