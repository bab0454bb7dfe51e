// Package probe is the side of a subtask that only keystress's own checks and
// measurements use: they watch each access to state, look into the tables, and
// steer cleanup. Keeping it here leaves keyed.Subtask with what an operator needs.
package probe

// Of returns the probe of a *keyed.Subtask. Package keyed sets it: it imports this
// package, so this one cannot name its types.
var Of func(subtask interface{ Index() int }) Subtask

// A Subtask is one of a job's parallel parts, seen from inside. Unless a method
// says otherwise, it is for the operator's methods and the subtask's hooks to call.
type Subtask interface {
	// Index, Parallelism and Now are those of keyed.Subtask.
	Index() int
	Parallelism() int
	Now() int64

	// Declarations returns the subtask's states, in the order of their declaration.
	Declarations() []Declaration
	// Observe has observer called for each access to the subtask's state, before
	// the operator sees its answer. An error from it ends the job. Calls never
	// overlap each other or the operator's methods, and must not use state.
	Observe(observer func(*Access) error)
	// OnDecode has hook shown each value that the operator is about to get from its
	// state. It must be called before the operator's Open.
	OnDecode(hook func(Decoded))
	// OnPrefetch has prefetch told the encoded keys of the next records, so that an
	// observer can get ready for them. It is called like the observer.
	OnPrefetch(prefetch func(keys [][]byte))
	// OnEvery sets a function to call after each record whose position is from plus
	// a multiple of 1<<bits, at next to no cost for the others.
	OnEvery(from int64, bits int, hook func(position int64))
	// OnPosition sets a function to call once the subtask has handled its share of the
	// records before a position: first, and then each later one that the function returns.
	OnPosition(first int64, hook func(position int64) (next int64, err error))
	// Activity returns what has been done to a state, by its index in Declarations.
	Activity(state int) Activity

	// Sweep has the cleaner remove everything that has expired at the subtask's
	// clock, and waits for it. It may be called inside a loop.
	Sweep() error
	// SweepSoon makes the subtask call Sweep before its next loop step or record.
	// Unlike Sweep, it may be called from an observer.
	SweepSoon()
	// BeginSweep does the first half of the cleaner's work, finding old items, and
	// returns the second, which checks and deletes them. With it a test can spell
	// out what happens in between.
	BeginSweep() (finish func() error, err error)
	// Swept counts the items that cleanup has removed. Any goroutine may call it.
	Swept() int64
	// Flush writes out what the subtask's tables have cached, so that later reads
	// go to the store behind them.
	Flush() error

	// Progress returns the subtask's signals for a watchdog. A checker adds its own work to them.
	Progress() *Progress
}
