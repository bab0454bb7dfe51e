// Package promise names the rules that keystress checks, as results and subtests
// show them. docs/promises.md says how each is put to the test.
package promise

// A Promise is a rule that is checked, by its name.
type Promise string

// The promises of keyed state, and of the process that holds it.
const (
	ModelAgreement  Promise = "model-agreement"
	Isolation       Promise = "isolation"
	TTLVisibility   Promise = "ttl-visibility"
	Loops           Promise = "loops"
	CleanupSafe     Promise = "cleanup-safe"
	CleanupComplete Promise = "cleanup-complete"
	Delivery        Promise = "delivery"
	Timers          Promise = "timers"
	Checkpoints     Promise = "checkpoints"
	SurvivesDrift   Promise = "survives-drift"
	ErrorsSurface   Promise = "errors-surface"
	NoLeak          Promise = "no-leak"
	NoRace          Promise = "no-race"
	NoHang          Promise = "no-hang"
	NoPanic         Promise = "no-panic"
)

// The promises of an operator.
const (
	Deterministic      Promise = "deterministic"
	KeysIndependent    Promise = "keys-independent"
	SurvivesRestore    Promise = "survives-restore"
	CleanupIndependent Promise = "cleanup-independent"
	BackendIndependent Promise = "backend-independent"
	StableKey          Promise = "stable-key"
	WrittenBack        Promise = "written-back"
	TimerFindsState    Promise = "timer-finds-state"
	StateBounded       Promise = "state-bounded"
	StateDrains        Promise = "state-drains"
	OrderIndependent   Promise = "order-independent"
	SurvivesUpgrade    Promise = "survives-upgrade"
	AsSpecified        Promise = "as-specified"
)

// The limits that a user may set for a run.
const (
	MaxP99   Promise = "max-p99"
	MaxState Promise = "max-state"
	MinRate  Promise = "min-rate"
)

// The promises that only a Flink job makes.
const (
	NoException      Promise = "no-exception"
	SurvivesExpiry   Promise = "survives-expiry"
	OperatorsChecked Promise = "operators-checked"
)

// The promises that only a store with a TTL of its own makes.
const (
	Deletion    Promise = "deletion"
	LatestWrite Promise = "latest-write"
	Retention   Promise = "retention"
	Scans       Promise = "scans"
	Reclaiming  Promise = "reclaiming"
	Reopening   Promise = "reopening"
	NoError     Promise = "no-error"
)

var statements = map[Promise]string{
	ModelAgreement: "Every read, and what is stored at the end, equals what the reference model says.",
	Isolation: "A key sees only what was written for it, in that state, whatever bytes names, keys " +
		"and fields hold.",
	TTLVisibility: "An item is visible until its stamp plus its TTL, and from then on only as its " +
		"visibility allows.",
	Loops: "A loop gives each visible entry once and in order, whatever its body and cleanup do " +
		"meanwhile.",
	CleanupSafe: "Cleanup removes only what has expired, never an item that was written or stamped " +
		"meanwhile.",
	CleanupComplete: "After a full sweep nothing expired is left, nor an empty container or an index entry.",
	Delivery:        "Every event is handled once, in order, on its key's subtask, at the job's clock.",
	Timers: "A timer fires once, in time order, before any record at or after its time, unless it " +
		"is deleted.",
	Checkpoints: "A restore gives the state, stamps, timers, clock and position of its checkpoint, at " +
		"any parallelism.",
	SurvivesDrift: "No entry that is read inside a loop over its map would expire if time moved during " +
		"the record, as it does on Flink.",
	ErrorsSurface: "A backend's error stops the job, and never reads as an absent item or as the end of a " +
		"loop.",
	NoLeak:  "No goroutine is left after Close.",
	NoRace:  "The race detector finds no data race.",
	NoHang:  "Every call returns.",
	NoPanic: "Nothing panics.",

	Deterministic:      "The same records give the same outputs each time, with no error.",
	KeysIndependent:    "A key's outputs are the same alone, among other keys and at any parallelism.",
	SurvivesRestore:    "Outputs are the same if the job is restored from a checkpoint on the way.",
	CleanupIndependent: "Outputs are the same whenever expired state is swept.",
	BackendIndependent: "Outputs are the same on every backend.",
	StableKey:          "A record has one key and one hash: each time, through its codec, and in every process.",
	WrittenBack:        "A value that is read and changed is stored again, if the change matters.",
	TimerFindsState:    "The state that a timer needs has not expired when it fires.",
	StateBounded:       "Each state levels off, however long the input goes on.",
	StateDrains:        "Nothing is left of a key once it has been idle for the declared time.",
	OrderIndependent:   "Outputs are the same when records arrive up to the declared time late.",
	SurvivesUpgrade:    "The new version goes on from the old one's checkpoint, and reads its state rightly.",
	AsSpecified:        "Each key's outputs are what the specification says.",

	MaxP99:   "The 99th percentile of latency is within the limit.",
	MaxState: "The keys, fields and values of all states together never take more than the limit.",
	MinRate:  "The job handles at least as many events a second as the limit.",

	NoException:      "No operator throws on the sample's records, in any order or in a timer.",
	SurvivesExpiry:   "No operator throws because its state has expired between two records.",
	OperatorsChecked: "Every operator was run, and was given the occasion to break each of its promises.",

	Deletion:    "A deleted value never returns.",
	LatestWrite: "An overwritten value never returns, and no update is lost.",
	Retention:   "A value is found until it expires, whatever cleanup does meanwhile.",
	Scans: "A scan gives each key that is live throughout, and only once unless it is written meanwhile, " +
		"whatever runs beside it.",
	Reclaiming: "Expired and deleted entries are let go within the declared time, without being read.",
	Reopening:  "Values and their deadlines are the same after the store is closed and opened again.",
	NoError:    "No valid call returns an error.",
}

// Statement returns the promise in one sentence.
func (p Promise) Statement() string { return statements[p] }
