package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/keystress/keystress/harness/internal/await"
)

const (
	pollInterval = 50 * time.Millisecond
	// patience is how long a cluster may fail to answer, or take to cancel a job.
	patience = time.Minute
)

// A Job is one on a cluster.
type Job struct {
	api api
	id  string
}

func (j Job) route(rest string) string { return "/jobs/" + j.id + rest }

func hasEnded(state string) bool {
	return slices.Contains([]string{"FINISHED", "FAILED", "CANCELED"}, state)
}

// await returns the state that the job ends in.
func (j Job) await(ctx context.Context) (string, error) {
	for answered := time.Now(); ; {
		job, err := get[struct{ Status string }](ctx, j.api, j.route("/status"))
		switch {
		case hasEnded(job.Status):
			return job.Status, nil
		case err == nil:
			answered = time.Now()
		case time.Since(answered) > patience:
			return "", err
		}
		if err := await.Sleep(ctx, pollInterval); err != nil {
			return "", err
		}
	}
}

// awaitFreshDetails returns once the details of a job that has ended are final.
//
// Only a job's status is always current. Its exceptions come from
// a copy of its graph, which Flink keeps for web.refresh-interval after anyone has
// asked for it, as its web page does all the time. /jobs/ID shows that copy's state.
func (j Job) awaitFreshDetails(ctx context.Context) error {
	if fresh, err := j.hasFreshDetails(ctx); fresh || err != nil {
		return err
	}
	config, err := get[struct {
		RefreshMillis int64 `json:"refresh-interval"`
	}](ctx, j.api, "/config")
	if err != nil {
		return err
	}
	// The counts of checkpoints are cached for as long, apart from the graph and with
	// no sign of their age. So this waits for the whole interval, and does not poll.
	if err := await.Sleep(ctx, time.Duration(config.RefreshMillis)*time.Millisecond); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < patience; {
		if fresh, err := j.hasFreshDetails(ctx); fresh || err != nil {
			return err
		}
		if err := await.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return fmt.Errorf("the Flink job %s has ended, but the cluster still gives its details from before", j.id)
}

func (j Job) hasFreshDetails(ctx context.Context) (bool, error) {
	details, err := get[struct{ State string }](ctx, j.api, j.route(""))
	return hasEnded(details.State), err
}

// A Failure is an exception that has ended a job, or made Flink restart it.
type Failure struct {
	// Trace is Java's stack trace, with the causes.
	Trace string
	id    string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("the Flink job %s has failed: %s", f.id, f.Cause())
}

// ErrOutOfHeap is the error for a JVM whose heap is full.
var ErrOutOfHeap = errors.New("java has run out of memory")

// Is matches [ErrOutOfHeap], if that is the cause.
func (f *Failure) Is(target error) bool {
	return target == ErrOutOfHeap && outOfHeap.MatchString(f.Trace)
}

var outOfHeap = regexp.MustCompile(`OutOfMemoryError: (Java heap space|GC overhead)`)

// Cause returns the innermost one, on a line.
func (f *Failure) Cause() string { return rootCause(f.Trace) }

// Follow waits for the job to end. If it fails, the error is a [Failure].
func (j Job) Follow(ctx context.Context) error {
	switch state, err := j.await(ctx); state {
	case "FAILED":
		return j.lastFailure(ctx)
	case "CANCELED":
		return fmt.Errorf("the Flink job %s was cancelled on the cluster", j.id)
	default:
		return err
	}
}

func (j Job) lastFailure(ctx context.Context) *Failure {
	failures, err := j.Failures(ctx)
	switch {
	case err != nil:
		return &Failure{Trace: "its cause could not be read: " + err.Error(), id: j.id}
	case len(failures) == 0:
		return &Failure{Trace: "the cluster does not say why", id: j.id}
	}
	return failures[0]
}

// Failures returns those of a job that has ended, the latest first.
func (j Job) Failures(ctx context.Context) (failures []*Failure, _ error) {
	// The latest exception in a stale history is one that the job recovered from.
	if err := j.awaitFreshDetails(ctx); err != nil {
		return nil, err
	}
	exceptions, err := get[struct {
		ExceptionHistory struct{ Entries []struct{ Stacktrace string } }
	}](ctx, j.api, j.route("/exceptions"))
	for _, entry := range exceptions.ExceptionHistory.Entries {
		failures = append(failures, &Failure{Trace: j.api.credentials.Replace(entry.Stacktrace), id: j.id})
	}
	return failures, err
}

// Cancel returns once the job has ended, as it may have already.
func (j Job) Cancel(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	// Flink refuses to cancel a job that has ended, so only its state can tell.
	refusal := j.api.tell(ctx, http.MethodPatch, j.route("?mode=cancel"), body{})
	_, err := get[struct{}](ctx, j.api, j.route("/status"))
	if err == nil {
		_, err = j.await(ctx)
	}
	if err != nil {
		return fmt.Errorf("the Flink job %s may still be running: %w", j.id, cmp.Or(refusal, err))
	}
	return nil
}
