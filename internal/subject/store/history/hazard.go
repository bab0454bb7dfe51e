package history

import "github.com/keystress/keystress/reports"

// The hazards of a store.
var (
	ValueTraced        = newHazard("value-traced", "a value was traced to its write, among several keys")
	ReadAfterDelete    = newHazard("read-after-delete", "a key was read after a delete")
	ReadAfterOverwrite = newHazard("read-after-overwrite", "a key was read after an overwrite")
	ReadExpired        = newHazard("read-expired", "an expired entry was read")
	ReadJustExpired    = newHazard("read-just-expired", "an entry was read in the first millisecond of its expiry")
	ReadLive           = newHazard("read-live", "a live entry was read")
	ReadLastMoment     = newHazard("read-in-last-moment", "an entry was read in its last millisecond")
	ReadRevived        = newHazard("read-set-over-expired", "a value was read that had been set over an expired one")
	EntryListed        = newHazard("entry-listed", "an entry had to be listed")
	ListedBesideCalls  = newHazard("listed-beside-calls", "an entry had to be listed beside other calls")
	ExpiredDuringScan  = newHazard("expired-during-scan", "an entry expired during a scan")
	ListedWhileWritten = newHazard("listed-while-written", "a key had to be listed while it was overwritten")
	ReadAfterTouch     = newHazard("read-after-touch", "an entry was read after a touch")
	ValueUpdated       = newHazard("value-updated", "an update replaced a value beside other calls")
	ValueLoaded        = newHazard("value-loaded", "a value was read that had been loaded")
	EntryEvicted       = newHazard("entry-evicted", "the store told of an eviction")
	ReadAfterPause     = newHazard("read-after-pause", "a live entry was read after a pause had made the janitor late")
	OverdueCounted     = newHazard("entry-overdue", "an entry had to be reclaimed")
	ReadAfterReopen    = newHazard("read-after-reopen", "a write from before a reopening was read")
	CallReturned       = newHazard("call-returned", "a call returned")
	ConcurrentCall     = newHazard("concurrent-call", "a call came from one of several workers")
	Closed             = newHazard("closed", "goroutines were searched for after Close")
)

func newHazard(name, meaning string) reports.Hazard {
	return reports.Hazard{Name: name, Meaning: meaning}
}

func (h *checker) witnessIf(occurred bool, hazard reports.Hazard) {
	if occurred {
		h.witnesses[hazard.Name]++
	}
}
