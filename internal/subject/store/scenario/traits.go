package scenario

import (
	"cmp"
	"errors"
	"time"
)

// Traits are the ways in which honest stores differ. Users declare them as
// properties.StoreTraits.
type Traits struct {
	// FixedTTL is the TTL of a store that has one for all its entries. Set gets no other.
	FixedTTL time.Duration
	// MaxTTL is the longest TTL that Set takes.
	MaxTTL time.Duration
	// Resolution is the tick of a coarse clock. TTLs are multiples of it, and an
	// entry may expire that much early or late.
	Resolution time.Duration
	// Linger is how long an expired entry may still be read, in a store that
	// leaves expiry to its janitor.
	Linger time.Duration
	// ReclaimWithin is how long an entry may still count in Held once it can no
	// longer be read: as a rule, the janitor's period.
	ReclaimWithin time.Duration
	// MaxKeys is the most keys that the store has room for. Without it, a case
	// may use 12,000.
	MaxKeys int
	// ZeroTTLKeeps says that a TTL of zero means no expiry.
	ZeroTTLKeeps bool
	// TouchOnGet says that a Get that finds an entry starts its TTL anew.
	TouchOnGet bool
	// OverwriteKeepsDeadline says that a write over a live entry may leave its
	// deadline as it was. A write over an expired entry must still start afresh.
	OverwriteKeepsDeadline bool `json:",omitempty"`
	// ScanRepeats says that a scan may give an entry more than once, as a cursor does.
	ScanRepeats bool `json:",omitempty"`
	// CallsInScan says that Scan holds no lock while it calls visit, which may
	// then call the store, and wait while the janitor runs.
	CallsInScan bool
	// Evicts says that the store may drop a live entry, as a full cache does, and
	// not tell. One that has OnEvict needs no trait.
	Evicts bool
	// Durable says that entries survive Close, and an opening of the same folder.
	Durable bool
	// PlainKeys limits keys to a few ASCII letters and digits.
	PlainKeys bool
	// RealClock runs every case on the real clock, as a server needs. Cases then
	// run side by side. All keys of one start with the base name of its folder.
	RealClock bool `json:",omitempty"`
}

// Offers says which of the optional functions that cases and promises depend on a store has.
type Offers struct{ Scan, Lists, Held, Touch, Update, GetOrLoad, OnEvict bool }

// Validate reports traits that no case can be made for.
func (t Traits) Validate() error {
	// A case sleeps for thousands of these, and the fake clock ends in 2262.
	const longest = 7 * 24 * time.Hour
	// On the real clock, a case waits for a few of them.
	const longestReal = 10 * time.Second
	slowest := max(t.FixedTTL, t.Resolution, t.Linger, t.ReclaimWithin)
	switch {
	case min(t.FixedTTL, t.MaxTTL, t.Resolution, t.Linger, t.ReclaimWithin) < 0 || t.MaxKeys < 0:
		return errors.New("a trait is negative")
	case slowest > longest:
		return errors.New("FixedTTL, Resolution, Linger and ReclaimWithin must be at most a week")
	case t.RealClock && slowest > longestReal:
		return errors.New("with RealClock, FixedTTL, Resolution, Linger and ReclaimWithin must be at most 10 s")
	case t.MaxKeys == 1:
		return errors.New("MaxKeys must be at least 2, or keys cannot be told apart")
	case t.FixedTTL > 0 && (t.ZeroTTLKeeps || t.MaxTTL > 0):
		return errors.New("FixedTTL rules out ZeroTTLKeeps and MaxTTL")
	case cmp.Or(t.FixedTTL, t.MaxTTL, longest*2) < 2*t.Resolution:
		return errors.New("FixedTTL and MaxTTL must be at least twice Resolution, or no entry is ever sure to be live")
	}
	return nil
}

// Pace is the store's own scale of time. TTLs and sleeps are chosen around it,
// so that a janitor wakes often enough to matter and seldom enough to be cheap.
func (t Traits) Pace() time.Duration {
	if t.RealClock {
		return max(t.FixedTTL, 2*t.Resolution, t.Linger, 100*time.Millisecond)
	}
	return cmp.Or(max(t.FixedTTL, 2*t.Resolution, t.Linger, t.ReclaimWithin), time.Second)
}

// Horizon is the longest that one step waits for a deadline.
func (t Traits) Horizon() time.Duration { return 200 * t.Pace() }

// sweepPeriod is the best guess at how often the janitor wakes.
func (t Traits) sweepPeriod() time.Duration { return cmp.Or(t.ReclaimWithin, t.Linger, time.Second) }

// realClockError is how far a server's clock, which counts whole milliseconds, may
// seem to be from the test's.
const realClockError = 2 * time.Millisecond

// Earliness is how long before its deadline an entry may be gone.
func (t Traits) Earliness() time.Duration {
	if t.RealClock {
		return t.Resolution + realClockError
	}
	return t.Resolution
}

// Lateness is how long after its deadline an entry may still be seen.
func (t Traits) Lateness() time.Duration {
	declared := t.Resolution + t.Linger
	if t.RealClock {
		// A janitor, or the goroutine that keeps a coarse clock, may have to wait for a core.
		return declared + min(5*declared, time.Second) + realClockError
	}
	return declared
}
