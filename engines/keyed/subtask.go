package keyed

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/probe"
)

// A Subtask is one of a job's parallel parts: it owns a range of key groups and
// the state of their keys. Its methods are for the operator and its hooks to call.
type Subtask struct {
	index, parallelism int
	ctx                context.Context
	backend            engines.Backend
	cleaner            cleaner

	// A subtask shares its tables with its cleaner under one lock. The subtask holds it
	// for a whole batch, so that a record pays for no locking, and yields it between
	// records and between the steps of a loop if someone waits. The cleaner searches the
	// expiry index without the lock, and then takes it to check each item again and
	// delete it.
	//
	// The lock is held while there is a token in lockToken. A channel, unlike a mutex,
	// hands over to a waiter at once, so that unlocking and locking again really lets the
	// cleaner in.
	lockToken chan struct{}
	waiters   atomic.Int32 // for the lock; a job that has stopped adds one for ever

	progress  probe.Progress
	batchSize atomic.Int64 // how many records the tables would like to be told of at once
	swept     atomic.Int64 // items that cleanup has removed

	// The lock guards the tables and all the fields below.
	states    []*state
	timers    *Timers
	nextTimer int64 // no later than the earliest timer, so that most records need not look for one
	opening   bool  // the operator's Open is running

	now    int64
	key    []byte
	begun  int64 // counts records and timers
	record int64 // the number, from 1, of the current one; 0 if state may not be used
	err    error // the first failure, which ends the job

	hasTTL           bool  // some state has a TTL
	ttlWrites        int64 // writes to such states
	ttlWritesAtSweep int64 // their number when the last finished sweep was requested
	mustSweep        bool  // wait for a sweep at the next chance

	lastBatch int // how many records the tables were last told of

	onRestore, onFinish, onClose []func() error
	sampling                     sampling
	marker                       marker
	onBatch                      func(keys [][]byte)
	onDecode                     func(probe.Decoded)
	observer                     func(*probe.Access) error

	_ [64]byte // keeps another subtask's fields off this cache line
}

func newSubtask(ctx context.Context, index, parallelism int, backend engines.Backend) *Subtask {
	return &Subtask{
		index: index, parallelism: parallelism, ctx: ctx, backend: backend,
		lockToken: make(chan struct{}, 1), now: math.MinInt64, nextTimer: math.MaxInt64,
		marker: marker{next: math.MaxInt64},
	}
}

// Index returns the subtask's number, from 0.
func (s *Subtask) Index() int { return s.index }

// Parallelism returns the number of subtasks in the job.
func (s *Subtask) Parallelism() int { return s.parallelism }

// Now returns the subtask's clock, in milliseconds. It never goes back, and
// stands still during a record.
func (s *Subtask) Now() int64 { return s.now }

func (s *Subtask) lock()   { s.lockToken <- struct{}{} }
func (s *Subtask) unlock() { <-s.lockToken }

// preempt takes the lock from a subtask that may be in the middle of a batch, by asking it to yield.
func (s *Subtask) preempt() {
	s.waiters.Add(1)
	s.lock()
	s.waiters.Add(-1)
}

// begin opens state to a record or a timer.
func (s *Subtask) begin() {
	s.begun++
	s.record = s.begun
}

// fail records the job's first failure and shuts off state.
func (s *Subtask) fail(err error) error {
	if s.err == nil {
		s.err = err
		s.record = 0
	}
	return s.err
}

// mustPause is asked between records and between the steps of a loop, where the
// subtask lets its cleaner in and notices that the job has stopped.
func (s *Subtask) mustPause() bool { return s.mustSweep || s.waiters.Load() != 0 }

// pause does what mustPause has found to be due.
func (s *Subtask) pause() error {
	if s.mustSweep {
		return s.sweepAndWait()
	}
	s.yield()
	s.lock()
	return s.stopped()
}

// yield unlocks in the middle of a batch, when loops may be open. It releases their pages
// first, since whoever comes next may call a table directly, as closing a snapshot does.
func (s *Subtask) yield() {
	for _, state := range s.states {
		state.releasePage()
	}
	s.unlock()
}

// stopped returns why the subtask cannot go on, if it cannot.
func (s *Subtask) stopped() error {
	if s.ctx.Err() != nil {
		return s.fail(context.Cause(s.ctx))
	}
	return s.err
}

// flush writes out what the subtask's tables have cached, so that later reads
// go to the store behind them.
func (s *Subtask) flush() error {
	for _, state := range s.states {
		s.progress.Advanced.Set()
		if err := state.fail(state.table().Flush()); err != nil {
			return err
		}
	}
	return nil
}
