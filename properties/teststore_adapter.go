package properties

import (
	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// A Store is the adapter to an open store that has a TTL of its own. Set, Get and
// Delete are required. Each other function that is given adds checks.
//
// Close, Settle, Held and OnEvict are called while no other call runs. The others
// are called from several goroutines at once. An error from any is a finding.
//
// [drive.Store] describes each function.
type Store drive.Store

// StoreTraits declare how a store is meant to behave, where honest stores differ.
// The zero value is a store in memory that takes any TTL above zero, to the
// nanosecond, and keeps every entry until then. At the very instant of its
// deadline, an entry may always be either present or absent.
//
// [scenario.Traits] and docs/test-a-store.md describe each trait.
type StoreTraits scenario.Traits
