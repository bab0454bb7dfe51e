// Package drive runs one case against a store, on the fake clock of
// testing/synctest or on the real one, while it watches from outside for a hang.
//
// It needs a process to itself. A store that hangs, or whose janitor cannot be
// stopped, leaves goroutines that only the end of the process can end. So nothing
// here waits for them: the parent waits for the process instead.
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Store is the adapter to a store. Users fill it in as a properties.Store.
type Store struct {
	// Set writes a value that expires after ttl. Values are text of at most 400
	// bytes, and one may be empty. Keys have 1 to 200 bytes.
	Set func(key, value string, ttl time.Duration) error
	// Get returns found = false, and no error, for an absent key.
	Get func(key string) (value string, found bool, err error)
	// Delete returns no error for an absent key.
	Delete func(key string) error
	// Close must stop the store's goroutines.
	Close func() error

	// Scan calls visit, on the caller's goroutine, for each entry in any order,
	// until visit returns false.
	Scan func(visit func(key, value string) bool) error
	// Keys lists the live keys, in any order.
	Keys func() ([]string, error)
	// Values lists the live values, in any order.
	Values func() ([]string, error)
	// Held counts the keys that take up room, expired ones included.
	Held func() (int, error)
	// Settle is for a store whose writes take effect later. It returns when all
	// earlier ones have.
	Settle func() error
	// Compact runs a merge, a flush or a sweep, which must change no answer.
	Compact func() error

	// Touch makes a live entry expire after ttl from now, and leaves any other
	// key as it is, with no error.
	Touch func(key string, ttl time.Duration) error
	// Update sets a key to what change makes of its value, in one atomic step. It
	// may call change again to retry.
	Update func(key string, ttl time.Duration, change func(old string, found bool) string) error
	// GetOrLoad returns a key's value. If there is none, it sets the key to what
	// load returns, and returns that.
	GetOrLoad func(key string, ttl time.Duration, load func() string) (string, error)
	// OnEvict is called once, before any other. From then on the store must call
	// evicted, on any goroutine, for each entry that it drops or turns away for lack
	// of room. If it does not know the key, it gives "".
	OnEvict func(evicted func(key, value string))
}

func (s Store) offers() scenario.Offers {
	return scenario.Offers{
		Scan: s.Scan != nil, Lists: s.Keys != nil || s.Values != nil, Held: s.Held != nil,
		Touch: s.Touch != nil, Update: s.Update != nil, GetOrLoad: s.GetOrLoad != nil, OnEvict: s.OnEvict != nil,
	}
}

// A Config is a store and the means to run it.
type Config struct {
	Open   func(dir string) (Store, error)
	Traits scenario.Traits
	// Bubble calls its argument in a new synctest bubble.
	Bubble func(func())
}

// A Task is what one process does.
type Task struct {
	Case scenario.Case
	// Prefix, if set, starts every key and value, since others share the store.
	Prefix string
	// OnlyRemove skips the steps, and removes the keys that an earlier run of them left.
	OnlyRemove bool
}

// A Result is what one case showed.
type Result struct {
	Violations []*verdict.Violation
	Witnesses  map[string]int64
	Offers     scenario.Offers
	// Removed says that no key with the task's prefix is left.
	Removed bool
	// NeedsFakeClock is set by a probe whose adapter lets time pass to settle a
	// write. On the real clock, that would be a guess.
	NeedsFakeClock bool
}

// A caseRun is the state that the goroutines of one case share.
type caseRun struct {
	Config
	Task
	dir      string
	store    Store
	began    time.Time
	openedAt time.Duration // when the store was last opened

	order atomic.Int64
	// returned counts calls, for each worker apart so as not to synchronize them.
	returned [16]atomic.Int64
	// clockTicks counts the fake clock's progress.
	clockTicks atomic.Int64
	// probing asks the watcher to look at a probe's calls, and probed says that it has.
	probing chan struct{}
	probed  atomic.Bool
	// failedBefore holds the situations in which a call has returned an error.
	failedBefore sync.Map
	// outOfPatience is set once the store has held too much for too long.
	outOfPatience bool

	// ended and parked are made outside the bubble, so waiting on them stops its clock.
	ended  chan outcome
	parked chan struct{}

	mu        sync.Mutex
	calls     []*history.Call // those of finished steps
	evictions []*history.Call
	stalls    []history.Stall
	result    Result // as far as it is known before the calls are judged
}

// An outcome says why a run is over.
type outcome struct {
	violation *verdict.Violation
	closed    bool // the store was closed, and searched for goroutines
	err       error
}

// Run runs a task, with dir as the store's folder. An error means that there is
// no verdict.
func Run(ctx context.Context, config Config, task Task, dir string) (Result, error) {
	r := &caseRun{
		Config: config, Task: task, dir: dir,
		probing: make(chan struct{}), ended: make(chan outcome, 1), parked: make(chan struct{}),
	}
	r.Traits.RealClock = config.Traits.RealClock || task.Case.RealTime > 0
	r.result.Removed = !task.OnlyRemove // until the first step
	var end outcome
	if r.Traits.RealClock {
		end = r.runOnRealClock(ctx)
	} else {
		end = r.runOnFakeClock(ctx)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	result := r.result
	traits := r.Traits
	traits.Evicts = traits.Evicts && !result.Offers.OnEvict
	calls := slices.Concat(r.calls, r.evictions)
	sortByStart(calls)
	findings, witnesses := history.Check(traits, calls, r.stalls...)
	result.Violations, result.Witnesses = slices.Concat(findings, result.Violations), witnesses
	if end.violation != nil {
		result.Violations = append(result.Violations, end.violation)
	}
	if end.closed {
		result.Witnesses[history.Closed.Name]++
	}
	return result, end.err
}

func sortByStart(calls []*history.Call) {
	slices.SortStableFunc(calls, func(x, y *history.Call) int {
		return cmp.Or(cmp.Compare(x.Start.Order, y.Start.Order), cmp.Compare(x.Start.Time, y.Start.Time))
	})
}

// end ends the run, and never returns: after a panic the store may hold locks,
// and a bubble that is left with goroutines in it panics.
func (r *caseRun) end(e outcome) {
	select {
	case r.ended <- e:
	default: // another goroutine was first
	}
	<-r.parked
}

// runSteps opens the store, runs the task and closes the store.
func (r *caseRun) runSteps() {
	main := &client{caseRun: r, name: "v", deadlines: map[int]time.Duration{}, ttls: map[int]time.Duration{}}
	main.open()
	main.commit()
	if !r.OnlyRemove {
		main.checkStartsEmpty()
		r.note(func(result *Result) { result.Removed = false })
		for _, step := range r.Case.Steps {
			main.do(step)
			main.commit()
		}
		main.awaitEvictions()
	}
	if r.Prefix != "" {
		main.removeKeys()
	}
	main.close()
	main.commit()
}

// leak finds the store's goroutines after Close. They have some waits in which to wake and leave.
func leak(isStores func(goroutine) bool, sleep func(time.Duration), waits ...time.Duration) *verdict.Violation {
	var left []goroutine
	for _, wait := range waits {
		sleep(wait)
		left = slices.DeleteFunc(goroutines(), func(g goroutine) bool { return !isStores(g) })
		if len(left) == 0 {
			return nil
		}
	}
	return &verdict.Violation{
		Promise: promise.NoLeak, Situation: string(scenario.Close), Detail: stacks(left),
		Problem: fmt.Sprintf("%d of the store's goroutines outlived Close", len(left)),
	}
}

// setStore makes store the one that steps act on.
func (r *caseRun) setStore(store Store) {
	if store.Set == nil || store.Get == nil || store.Delete == nil {
		r.end(outcome{err: errors.New("the adapter must have Set, Get and Delete")})
	}
	r.store = store
	if r.Prefix != "" {
		r.store = withPrefix(store, r.Prefix)
	}
	r.openedAt = r.now()
	r.note(func(result *Result) { result.Offers = store.offers() })
	if store.OnEvict != nil {
		r.store.OnEvict(r.evicted)
	}
}

func (r *caseRun) note(change func(*Result)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.result)
}

func (r *caseRun) evicted(key, value string) {
	at := history.Moment{Order: r.order.Load(), Time: r.now()}
	// A store may lend out its own memory as text.
	entry := history.Entry{Key: strings.Clone(key), Value: strings.Clone(value)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.evictions = append(r.evictions, &history.Call{Op: scenario.Evicted, Start: at, End: at, Entry: entry})
}

func (r *caseRun) now() time.Duration {
	if r.Traits.RealClock {
		return time.Since(r.began).Truncate(time.Microsecond) // more digits are noise
	}
	return time.Since(r.began)
}

// rest waits until the store's goroutines are idle, which only the fake clock can tell.
func (r *caseRun) rest() {
	if !r.Traits.RealClock {
		synctest.Wait()
	}
}

func (r *caseRun) returns() (n int64) {
	for i := range r.returned {
		n += r.returned[i].Load()
	}
	return n
}

// timeline prints the calls of finished steps, and then more.
func (r *caseRun) timeline(more ...*history.Call) []reports.Moment {
	r.mu.Lock()
	defer r.mu.Unlock()
	return history.Timeline(slices.Concat(r.calls, more))
}
