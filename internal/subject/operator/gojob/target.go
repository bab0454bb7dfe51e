// Package gojob makes an [operator.Target] of a Go job.
package gojob

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/subject/operator"
	"github.com/keystress/keystress/internal/verdict"
)

// A Target runs a job's operator on keystress's runtime.
type Target[In, K, Out any] struct {
	job      keyed.Job[In, K, Out]
	progress atomic.Int64
}

// New returns the target of a job, of which it uses KeyBy, Operator, Time, KeyGroups and Backend.
func New[In, K, Out any](job keyed.Job[In, K, Out]) (*Target[In, K, Out], error) {
	job, err := job.WithDefaults()
	return &Target[In, K, Out]{job: job}, err
}

// Key implements [operator.Target].
func (t *Target[In, K, Out]) Key(event In) (key operator.Key, err error) {
	defer recoverInto(&err)
	return t.describe(t.job.KeyBy.Key(event))
}

// Encode implements [operator.Target].
func (t *Target[In, K, Out]) Encode(event In) (encoded []byte, err error) {
	defer recoverInto(&err)
	return t.job.KeyBy.Codec.Append(nil, t.job.KeyBy.Key(event))
}

// Decode implements [operator.Target].
func (t *Target[In, K, Out]) Decode(encoded []byte) (_ operator.Key, err error) {
	defer recoverInto(&err)
	key, err := t.job.KeyBy.Codec.Decode(bytes.Clone(encoded))
	if err != nil {
		return operator.Key{}, err
	}
	return t.describe(key)
}

func (t *Target[In, K, Out]) describe(key K) (operator.Key, error) {
	encoded, err := t.job.KeyBy.Codec.Append(nil, key)
	return operator.Key{Encoded: encoded, Hash: t.job.KeyBy.HashCode(key), Exact: exact(key), Shown: show(key)}, err
}

// reselect takes an event's key in all the ways that come before it is handled.
func (t *Target[In, K, Out]) reselect(event In) (operator.Selection, error) {
	// Enough for a selector that picks one of two at random to be caught on one record.
	const repeats = 16
	key, err := t.Key(event)
	s := operator.Selection{Key: key, Again: key, After: key}
	for i := 0; i < repeats && sameKey(s.Again, key); i++ {
		s.Again, _ = t.Key(event) // one that cannot be selected again is another too
	}
	s.Decoded, s.DecodeErr = t.Decode(key.Encoded)
	return s, err
}

func sameKey(a, b operator.Key) bool {
	return a.Exact == b.Exact && a.Hash == b.Hash && bytes.Equal(a.Encoded, b.Encoded)
}

// recoverInto turns a panic of the user's code into an error. A run of the same
// record panics too, and reports it with its stack.
func recoverInto(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v", value)
	}
}

// Time implements [operator.Target].
func (t *Target[In, K, Out]) Time(event In) (at int64, ok bool) {
	if t.job.Time == nil {
		return 0, false
	}
	return t.job.Time(event), true
}

// Show implements [operator.Target].
func (*Target[In, K, Out]) Show(event In) string { return display.Value(event) }

// Progress implements [operator.Target].
func (t *Target[In, K, Out]) Progress() int64 { return t.progress.Load() }

// CheckDrift implements [operator.DriftTarget].
func (t *Target[In, K, Out]) CheckDrift(
	ctx context.Context, records []operator.Record[In], millis int64,
) (_ *verdict.Violation, expired bool) {
	job := t.onRecords(func(_ *keyed.Context[K, Out], _ In, process func() error) error {
		t.progress.Add(1)
		return process()
	})
	job.Source = keyed.FromSlice(copyOf(records))
	checked, checker, err := check.Job(ctx, job, check.Options{Drift: millis})
	if err != nil {
		return nil, false //nolint:nilerr // a plain run of the same job has worked
	}
	_, err = checked.Run(ctx)
	report, _ := checker.Report(err)
	return report.Violation, report.Witnesses[hazard.Expiry] > 0
}

// An interceptor is called for each event, and calls process to hand it to the operator.
type interceptor[In, K, Out any] func(c *keyed.Context[K, Out], event In, process func() error) error

// onRecords returns the job on records, with state in memory that is swept on request.
func (t *Target[In, K, Out]) onRecords(intercept interceptor[In, K, Out]) keyed.Job[operator.Record[In], K, Out] {
	j := t.job
	return keyed.Job[operator.Record[In], K, Out]{
		KeyBy: keyed.By(func(r operator.Record[In]) K { return j.KeyBy.Key(r.Event) }, j.KeyBy.Codec, j.KeyBy.HashCode),
		Time:  func(r operator.Record[In]) int64 { return r.At },
		Operator: func() keyed.Operator[operator.Record[In], K, Out] {
			return intercepted[In, K, Out]{j.Operator(), intercept}
		},
		KeyGroups: j.KeyGroups, Resources: j.Resources, Cleanup: keyed.OnRequest,
	}
}

type intercepted[In, K, Out any] struct {
	inner     keyed.Operator[In, K, Out]
	intercept interceptor[In, K, Out]
}

func (o intercepted[In, K, Out]) Open(s *keyed.Subtask) error { return o.inner.Open(s) }

func (o intercepted[In, K, Out]) Process(c *keyed.Context[K, Out], r operator.Record[In]) error {
	return o.intercept(c, r.Event, func() error { return o.inner.Process(c, r.Event) })
}
