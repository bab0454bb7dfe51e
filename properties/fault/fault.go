// Package fault plants faults in a job, to show that the checks find them.
//
// Each is a wrapper around the job's backend, source, key selector or checkpoints: the real
// runtime has no branch for them, and no check knows of them.
package fault

import (
	"context"
	"slices"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/checkpointfile"
	"github.com/keystress/keystress/properties/promise"
)

// A Fault is one way in which keyed state goes wrong.
type Fault struct {
	Name  string
	About string
	// CaughtBy lists the promises that a check may report as broken by it. It is empty
	// for a fault of [Performance].
	CaughtBy []promise.Promise
	// NeedsRaceDetector is set if it never changes an answer.
	NeedsRaceDetector bool

	// inTable replaces some of a table's methods.
	inTable func(*table)
	// inBatch reorders the indexes of one batch of records, which it may also drop
	// or repeat, given their keys' hash codes.
	inBatch func(order []int, hashCode func(int) int32) []int
	// inHashCode changes the hash code by which records are routed.
	inHashCode func(int32) int32
	// inRestore changes the checkpoint that a job restores at a parallelism.
	inRestore func(header *checkpointfile.Header, parallelism int) itemFilter
	// inSave changes a job's checkpoints, which it counts from 1.
	inSave func(restored bool, number int) itemFilter
	// newDelay makes the delay that one subtask meets after each batch.
	newDelay func() delay
}

// anyWrongAnswer is for a fault that changes what is read or stored. The checker names a
// wrong answer after the circumstances in which it shows, so that depends on the case.
// But such a fault must not be caught for a panic, a hang, a lost error or a lost record.
var anyWrongAnswer = []promise.Promise{
	promise.ModelAgreement, promise.Isolation, promise.TTLVisibility, promise.Loops,
	promise.CleanupSafe, promise.CleanupComplete, promise.Timers, promise.Checkpoints,
}

func only(p promise.Promise) []promise.Promise { return []promise.Promise{p} }

// All returns every fault that breaks a promise.
func All() []*Fault {
	return slices.Concat(
		isolationFaults, ttlFaults, cleanupFaults, loopFaults, errorFaults,
		deliveryFaults, timerFaults, checkpointFaults, hardFaults, limitFaults,
	)
}

// Plant returns job with the fault in it, or as it is if the fault is nil. The
// job must name its backend.
func Plant[In, K, Out any](f *Fault, job keyed.Job[In, K, Out]) keyed.Job[In, K, Out] {
	if f == nil {
		return job
	}
	keyBy := job.KeyBy
	if f.inTable != nil {
		job.Backend = f.wrap(job.Backend)
	}
	if f.inBatch != nil {
		hashCode := func(record In) int32 { return keyBy.HashCode(keyBy.Key(record)) }
		job.Source = &source[In]{job.Source, f, hashCode}
	}
	if f.inHashCode != nil {
		job.KeyBy.HashCode = func(key K) int32 { return f.inHashCode(keyBy.HashCode(key)) }
	}
	if f.inSave != nil && job.Checkpoints.Store != nil {
		job.Checkpoints.Store = &store{inner: job.Checkpoints.Store, fault: f, restored: job.Restore != nil}
	}
	if f.inRestore != nil && job.Restore != nil {
		job.Restore = f.changeRestore(job.Restore, job.Parallelism)
	}
	if f.newDelay != nil && job.Sink != nil {
		job.Sink = delaySinks(job.Sink, f.newDelay)
	}
	return job
}

func (f *Fault) wrap(open engines.Factory) engines.Factory {
	return func(ctx context.Context, options engines.Options) (engines.Backend, error) {
		inner, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		return &backend{Backend: inner, ctx: ctx, fault: f}, nil
	}
}
