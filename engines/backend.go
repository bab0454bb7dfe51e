// Package engines defines the contract between the keyed-state runtime and the
// backends that hold its bytes.
//
// A backend knows no TTL rules. It stores stamped items in tables, gives them
// back in order, and helps to find the old ones; package keyed decides what has
// expired. To put an ordered key-value store behind this contract, implement
// the much smaller Store of package ordered instead.
package engines

import (
	"context"
	"errors"
)

// The largest key, field and value that the runtime hands to a backend, in
// bytes. The field of a timer is a key with 8 bytes more.
const (
	MaxKey   = 16 << 10
	MaxField = 16 << 10
	MaxValue = 16 << 20
)

// ErrOutOfMemory is wrapped by the error of a backend whose state has outgrown
// [Options.Memory] and that has nowhere else to put it.
var ErrOutOfMemory = errors.New("the state has outgrown its memory")

// ErrContract is wrapped by the error for an answer that no correct backend can
// give, such as a Next that does not advance. Checkers report it as a violation.
var ErrContract = errors.New("the backend broke its contract")

// A Factory opens an empty backend for one job.
type Factory func(context.Context, Options) (Backend, error)

// Options are the resources that a job grants its backend.
type Options struct {
	// Dir is where a backend may create a scratch folder, which it removes on
	// Close. Empty means the system's folder for temporary files.
	Dir string
	// Memory bounds the bytes held in memory for all subtasks together. Zero
	// leaves the bound to the backend.
	Memory int64
	// Cache is the part of Memory, in bytes, for a cache in front of a store, or
	// [NoCache]. Zero leaves it to the backend, and one with no store ignores it.
	Cache int64
}

// NoCache is the [Options.Cache] that sends every read and write to the store.
const NoCache = -1

// A Backend holds the state of one job.
type Backend interface {
	// Table creates an empty table. A job creates its tables one at a time,
	// before it uses any, and never repeats a subtask and name.
	Table(TableSpec) (Table, error)

	// Usage reports what the backend holds. It may be called at any time before
	// Close, from any goroutine.
	Usage() Usage

	// Close stops the backend's goroutines and removes its files. It is called
	// once, after every other call has returned.
	Close() error
}

// A TableSpec describes the table of one state in one subtask.
type TableSpec struct {
	Subtask int
	Name    string
	// Fields is false if each key holds a single item, whose field is empty.
	// First and Next are then never called.
	Fields bool
	// List is set if a key's stamps never fall from one field to the next, so that
	// one hint, with an empty field, may stand for all its items.
	List bool
	// TTL is the state's, in milliseconds, for a backend that wants to fit its
	// index to it; only the runtime may remove items. If it is zero, stamps need
	// not be kept, and Due and Refile are never called.
	TTL int64
}

// An Item is a value and the time at which it was stamped, in milliseconds.
type Item struct {
	Value []byte
	Stamp int64
}

// An Entry is an item with its field.
type Entry struct {
	Field []byte
	Item
}

// A Hint is an entry of a table's expiry index. It says that an item had this
// stamp once; the item may have a later one by now, or be gone.
type Hint struct {
	Key, Field []byte
	Stamp      int64
}

// A Reader is the reading half of a [Table].
type Reader interface {
	// Get returns the item at key and field. Its bytes are valid until the next
	// call other than Due.
	Get(key, field []byte) (item Item, found bool, err error)

	// First sets into to the entry of key with the smallest field, in byte
	// order. Its bytes are valid until the next call other than Due.
	First(key []byte, into *Entry) (found bool, err error)

	// Next is like First for the smallest field greater than after, which need
	// not be stored. Loops call it for each step, so it should be quick when
	// after is the field last returned.
	Next(key, after []byte, into *Entry) (found bool, err error)

	// Keys calls yield once for each key, in any order, until it returns false.
	// The bytes are valid until yield returns. Yield may call Get, First and
	// Next, and nothing else.
	Keys(yield func(key []byte) bool) error
}

// A Table maps a key and a field to an item. Keys, fields and values are any
// bytes, empty ones included.
//
// Concurrency: different tables are used at the same time. Calls on one table
// come from several goroutines but never overlap, except for Due.
//
// Lifetime: the caller reuses the bytes that it passes in as soon as the call
// returns, so a table copies what it keeps. It neither changes the bytes that
// it gets back nor passes them in again.
type Table interface {
	Reader

	// Put stores a copy of item at key and field. An item's stamp never decreases.
	Put(key, field []byte, item Item) error

	// Delete removes the item at key and field, if there is one, and the key
	// with its last item. Its hint goes now or at the next Refile.
	Delete(key, field []byte) error

	// Due calls yield with hints stamped at or before cutoff, until it returns
	// false. Every item must have a hint, whose stamp may be older than the item's
	// but not newer. So an overwrite need not touch the hint: the runtime reads each
	// hinted item, and calls Refile for one that turns out live. The bytes are valid
	// until yield returns, and yield does not call the table.
	//
	// Due runs on the cleaner's goroutine, at the same time as any other call.
	Due(cutoff int64, yield func(Hint) bool) error

	// Refile drops a hint that Due gave, unless it is gone already. If its item
	// still exists, that is left with a hint at its present stamp.
	Refile(Hint) error

	// Flush writes out whatever the table has cached and forgets it, so that
	// later reads show what the store behind it really holds.
	Flush() error

	// Snapshot returns the table's items as they are now. A table without
	// snapshots returns [errors.ErrUnsupported], and its subtask then pauses
	// while a checkpoint reads it. Until the snapshot is closed, the table's own
	// Keys and Snapshot are not called.
	Snapshot() (Snapshot, error)
}

// A Pager is a [Table] that gains from giving many entries in one call. Loops then
// use it in place of First and Next, and a Get of the entry that a loop is at is
// answered from the page.
type Pager interface {
	// Page fills the start of page with the entries that Next would give, or from
	// the first on if after is nil. It gives at least one if there is any, and more
	// is false only if no other follows. It is a call like Next as to concurrency
	// and the lifetime of bytes.
	Page(key, after []byte, page []Entry) (n int, more bool, err error)
}

// A Batcher is a [Table] that gains from knowing that a run of calls is coming.
// Its methods change no answer, and are calls like Get as to concurrency and the
// lifetime of bytes.
type Batcher interface {
	// BeginBatch names some of the keys that the next calls are likely to be for.
	BeginBatch(keys [][]byte) error
	// EndBatch ends all batches. Until then, the backend's Usage may lag.
	EndBatch()
}

// A BatchSizer is a [Batcher] that gains from batches of a certain size.
type BatchSizer interface {
	// BatchSize returns how many keys it would like the next batches to name, or 0
	// to leave that to the runtime. Larger batches add to the latency under overload.
	BatchSize() int
}

// A Loader is a [Table] that gains from knowing that an item is new.
type Loader interface {
	// Load is Put for an item that the table has never been asked about, as in a restore.
	Load(key, field []byte, item Item) error
}

// A Sizer is a [Table] that counts what it holds, so that a run can tell one state's size from another's.
type Sizer interface {
	// Size returns the table's part of [Usage.Items] and [Usage.Bytes]. It is a call like
	// Get as to concurrency, and ends the life of no bytes.
	Size() (items, bytes int64)
}

// A Snapshot is a table as it once was. One goroutine reads it, while others go
// on using the table.
type Snapshot interface {
	Reader
	// Close overlaps no call on the table but Due.
	Close() error
}

// Usage is what a backend holds and has done. What it does not know is zero.
type Usage struct {
	Items       int64 // stored, expired or not
	Bytes       int64 // of those items' keys, fields and values
	MemoryBytes int64
	DiskBytes   int64
	StoreReads  int64 // that went past the cache
	StoreWrites int64 // likewise; deletions count
}
