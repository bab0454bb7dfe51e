// Package runner runs one case with every check that applies to it.
//
// Two models follow a case on the runtime. Package check watches from inside,
// where it sees sweeps and can audit the backend. The checkers here see only what
// the typed API answers, as a user does, and so also serve for an external runtime.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Options say what a case runs on, and how.
type Options struct {
	// Backend is put under the runtime, unless there is an External one.
	Backend  engines.Factory
	External script.Runtime
	// Dir is where the backend may put its files.
	Dir   string
	Fault *fault.Fault
	// Patience is that of [watch.Options].
	Patience time.Duration
	// Narrate asks for a timeline.
	Narrate bool
	// Expected, if set, is the violation that the timeline is for. A very long case must know it beforehand.
	Expected *verdict.Violation
}

// An Outcome is what a case showed.
type Outcome struct {
	Violation *verdict.Violation
	// Witnesses are counted only for a case that passes.
	Witnesses hazard.Counts
	Timeline  []reports.Moment
	// Unreached names a check that the case asks for and never came to, if any.
	Unreached string
}

// Run runs a case. It fails if that cannot be done, or ctx is done.
func Run(ctx context.Context, c *script.Case, options Options) (Outcome, error) {
	if options.Backend == nil && options.External == nil {
		// The runtime would fall back on its own backend, and pass.
		return Outcome{}, errors.New("there is no backend or runtime to run the case on")
	}
	// A case that was recorded or built in Go must also be one that can be read again.
	if err := c.CheckSize(); err != nil {
		return Outcome{}, err
	}
	caseCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := newCaseRun(c, options)
	type result struct {
		Outcome
		err error
	}
	ended := make(chan result, 1)
	broken := watch.Run(watch.Options{Progress: r.progress.Load, Patience: options.Patience}, func() {
		outcome, err := r.run(caseCtx)
		ended <- result{outcome, err}
	})
	var e result
	select {
	case e = <-ended:
	default:
		// It has hung. If cancelling frees it, it must be gone before the next case.
		cancel()
		select {
		case <-ended:
		case <-time.After(time.Second):
		}
	}
	if e.Violation == nil && e.err == nil {
		e.Violation = broken
	}
	if e.Violation != nil {
		e.Outcome = Outcome{Violation: e.Violation, Timeline: r.recorder.timeline(e.Violation)}
	}
	return e.Outcome, cmp.Or(context.Cause(ctx), e.err)
}

// A caseRun is the state of one run of a case.
type caseRun struct {
	Options
	c        *script.Case
	states   []probe.Declaration
	checkers []*keyChecker // by key group; nil for one that has had no record
	injector injector
	tables   []*strictTable
	segment  script.Segment // that is being run
	pace     *pace          // nil unless a subtask lags in it
	recorder *recorder      // nil unless narrating
	progress atomic.Int64
	compared sync.Map // as a set, the steps whose Want has been compared with an answer

	mu        sync.Mutex
	witnesses hazard.Counts
	// first is the first violation that a keyChecker has found. The job may fail with
	// another error, such as the very one that it missed in an answer.
	first *verdict.Violation
}

func newCaseRun(c *script.Case, options Options) *caseRun {
	r := &caseRun{Options: options, c: c, states: declarations(c), injector: injector{failure: c.Fail}}
	r.checkers = make([]*keyChecker, c.Groups())
	if options.Narrate {
		r.recorder = &recorder{names: newNames(c), c: c, expected: options.Expected}
	}
	return r
}

func (r *caseRun) witness(h hazard.Hazard) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.witnesses[h]++
}

func (r *caseRun) run(ctx context.Context) (Outcome, error) {
	var report check.Report
	var err error
	if r.External == nil {
		report, err = r.runOnRuntime(ctx)
	} else {
		err = r.External.Run(ctx, r.c, r.handle)
		for _, k := range r.checkers {
			if k != nil {
				report.Witnesses.Add(&k.model.Witnesses)
			}
		}
	}
	violation, err := r.verdict(cmp.Or(r.first, report.Violation), err)
	if violation == nil && err == nil {
		r.countCaseHazards()
		r.witnesses.Add(&report.Witnesses)
	}
	return Outcome{Violation: violation, Witnesses: r.witnesses, Unreached: r.unreached()}, err
}

// verdict decides what the job's error means, given what was injected.
func (r *caseRun) verdict(v *verdict.Violation, err error) (*verdict.Violation, error) {
	injected := r.injector.fired.Load()
	failed, inJob := errors.AsType[*keyed.Error](err)
	switch {
	case v != nil && injected && v.Promise != promise.NoPanic && v.Promise != promise.ErrorsSurface:
		v.Promise = promise.ErrorsSurface
		v.Problem = fmt.Sprintf("after the backend's %s had failed, %s", r.c.Fail.Method, v.Problem)
		return v, nil
	case v != nil:
		return v, nil
	case errors.Is(err, errInjected):
		return nil, nil
	case injected && err == nil:
		return r.injector.unnoticed("the job ended without an error"), nil
	case !inJob || errors.Is(err, script.ErrTooMuchWork) || errors.Is(err, engines.ErrOutOfMemory) ||
		errors.Is(err, syscall.ENOSPC):
		return nil, err
	default:
		// Nothing in a case is illegal, so a backend has no cause to refuse it.
		return &verdict.Violation{
			Promise: promise.ModelAgreement, Problem: "a legal call failed", Where: failed.Where(),
			Actual: failed.Err.Error(),
		}, nil
	}
}

// handle is the case's [script.Handler].
func (r *caseRun) handle(record script.Record, call script.Caller) error {
	key := r.c.Key(record)
	if r.pace != nil {
		defer r.pace.finish(record, key)
	}
	if r.segment.Saved > 0 && record.Step >= r.segment.Saved {
		return r.handleLost(record, call)
	}
	k := r.checkerOf(key)
	k.begin(record, key, call)
	err := record.Execute(r.c, k.checked, func(s *script.Step) { r.compared.Store(s, nil) })
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*script.WrongAnswer](err); ok {
		state := r.c.States[wrong.Step.State]
		want, got := display.Contrast(wrong.Step.Want, wrong.Got, 300)
		err = k.fail(&verdict.Violation{
			Promise: promise.ModelAgreement, Problem: fmt.Sprintf("%s did not give what the case wants", wrong.Step.Op),
			State: display.Quote(state.Name), Declared: display.Declared(state.Kind, state.TTL.Millis),
			Key: display.Quote(key), Expected: want, Actual: got,
		})
	}
	return err
}
