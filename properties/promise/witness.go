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
	ExpiredReturned:      {"expired-returned", TTLVisibility, "a return-expired get or loop gave an expired item"},
	ExpiredInList:        {"expired-returned-in-list", TTLVisibility, "a return-expired list read gave an expired element"},
	ReadStamped:          {"read-stamped", TTLVisibility, "an on-read read moved a stamp"},
	LoopStep:             {"loop-step", Loops, "a loop gave an entry"},
	WriteDuringLoop:      {"write-during-loop", Loops, "a map was changed with a loop open on it"},
	NestedLoop:           {"nested-loop", Loops, "a loop started inside another on the same map"},
	SweepDuringLoop:      {"sweep-during-loop", Loops, "cleanup deleted from a map with a loop open on it"},
	Swept:                {"item-swept", CleanupComplete, "cleanup deleted an item"},
	SweepSparedRewritten: {"sweep-met-rewritten-item", CleanupSafe, "cleanup came for an item that had been stamped since it was indexed"},
	EventDelivered:       {"event-delivered", Delivery, "an event's subtask, order and stamp were checked"},
	DriftChecked:         {"loop-checked-for-drift", SurvivesDrift, "a loop over a map with a TTL was checked for drift"},
	TimerFired:           {"timer-fired", Timers, "a timer fired"},
	TimerDeleted:         {"timer-deleted", Timers, "a pending timer was deleted"},
	TimerSetTwice:        {"timer-set-twice", Timers, "a pending timer was set again"},
	TimerInPast:          {"timer-set-in-past", Timers, "a timer was set for a time before the clock"},
	ItemRestored:         {"item-restored", Checkpoints, "a restored item was compared with the model"},
	TimerRestored:        {"timer-restored", Checkpoints, "a restored timer was compared with the model"},
	ScaledIn:             {"scaled-in", Checkpoints, "a checkpoint was restored on fewer subtasks"},
	ScaledOut:            {"scaled-out", Checkpoints, "a checkpoint was restored on more subtasks"},
	StepsAfterCheckpoint: {"steps-before-snapshot-read", Checkpoints, "steps ran between a restored checkpoint's barrier and its publication"},
	RestoredAgain:        {"restored-again", Checkpoints, "a restored job's own checkpoint was restored"},
	KindAndSetting:       {"all-kinds-and-settings", ModelAgreement, "one case read all five kinds of state, each without a TTL and under all four settings"},
	HostileBytes:         {"hostile-bytes", Isolation, "a case used a key that was empty or long, or held 0x00 or 0xFF"},
	PrefixKeys:           {"key-is-prefix-of-key", Isolation, "a case used two keys of which one starts with the other"},
	EqualHashes:          {"keys-with-equal-hashes", Isolation, "a case used two keys with one hash code"},
	BytesReused:          {"callers-bytes-overwritten", Isolation, "bytes that a backend had been given were overwritten as its call returned"},
	ExtremeTTL:           {"extreme-ttl", TTLVisibility, "a state was read whose TTL is 1 ms or overflows a deadline"},
	LoopOverPages:        {"loop-over-1000-entries", Loops, "a loop gave 1,000 entries or more, so it crossed pages"},
	LoopOverHugeMap:      {"loop-over-100000-entries", Loops, "a loop gave 100,000 entries or more"},
	FlushDuringLoop:      {"flush-during-loop", Loops, "the cache was flushed with a loop open"},
	WriteRacedSweep:      {"write-between-find-and-delete", CleanupSafe, "an item was stamped after a sweep had found it, before it was deleted"},
	FreeRunningSweep:     {"free-running-sweep", CleanupSafe, "the cleaner deleted an item while nobody was waiting for it"},
	Drained:              {"drained", CleanupComplete, "the clock was moved past every TTL, and the tables were audited"},
	ErrorInjected:        {"error-injected", ErrorsSurface, "a call of the backend was made to fail"},
	ErrorInLoop:          {"error-in-loop", ErrorsSurface, "the call that failed was a step through a map or a list"},
	ErrorInCleanup:       {"error-in-cleanup", ErrorsSurface, "the call that failed was the cleaner's"},
}

// Hazards returns the hazards that put a promise to the test.
func (p Promise) Hazards() []Hazard { return p.hazardsBelow(hazards) }

// HazardsUnderLoad returns those of Hazards that a checked job counts.
func (p Promise) HazardsUnderLoad() []Hazard { return p.hazardsBelow(KindAndSetting) }

func (p Promise) hazardsBelow(end Hazard) (own []Hazard) {
	for h := range end {
		if hazardTable[h].promise == p {
			own = append(own, h)
		}
	}
	return own
}

func (h Hazard) String() string { return hazardTable[h].name }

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
