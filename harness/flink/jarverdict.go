package flink

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// judgeJar gives a user's job its verdict. There is no model of its outputs, and the result says so.
func (r *run) judgeJar() {
	result := r.result
	handled := reports.Hazard{Name: "record-handled", Meaning: "a record went into the job"}
	result.Witnesses[handled.Name] = r.outcome.Events
	noException := verdict.Row(promise.NoException, handled)
	noException.Statement = "No operator throws under the load."
	result.Promises = append(result.Promises, noException, verdict.Row(promise.Delivery, handled),
		verdict.UncheckedRow(promise.ModelAgreement, "there is no model of a job's outputs"))
	doubts := verdict.Doubts{Incomplete: r.untested()}
	if r.thrown != nil {
		result.Violations = []reports.Violation{r.exception()}
		doubts.Incomplete = "the job has thrown"
	} else {
		r.checkDelivery(r.outcome.Made)
		result.Notes = append(result.Notes, r.cautions()...)
	}
	verdict.Judge(result, doubts)
	if result.Verdict == reports.Pass {
		result.Reason = "every record went in once and no operator threw; " +
			"the outputs were digested but not checked, as verify --jar checks them"
	}
}

// untested says why the load was not that of the whole job, or returns "".
func (r *run) untested() string {
	operators := r.jar.Graph.Operators
	if i := slices.IndexFunc(operators, func(op host.Operator) bool { return op.Role == host.Skipped }); i >= 0 {
		if operators[i].Why == "async" {
			return fmt.Sprintf("operator %q does async I/O, which runs only with --run-async", operators[i].Name)
		}
		return fmt.Sprintf("operator %q was left out, since a %s might write somewhere", operators[i].Name, operators[i].Why)
	}
	for _, i := range slices.Sorted(maps.Keys(r.outcome.Received)) {
		if r.outcome.Received[i] == 0 {
			return fmt.Sprintf("no record reached operator %q; give --input a sample that does", operators[i].Name)
		}
	}
	if r.jar.KeepsTimes {
		return "the job's timestamps are in no field that keystress can change, so its event time stood still"
	}
	return ""
}

func (r *run) cautions() (notes []string) {
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(len(r.outcome.Received) > 0 && len(r.jar.KeyFields) == 0,
		"the job's keys are in no field that takes new values, so it got only those of the sample, whatever --keys says")
	add(r.jar.OneOffKeys && r.Load.Dist != loadgen.Churn,
		"the keys look like ids that are used once; --dist churn makes such keys")
	add(r.outcome.WallClock && r.Rate != r.EventRate,
		"the job reads the time and sets processing-time timers, so those and its TTLs went by the wall clock; "+
			"give --rate to see its state at that rate")
	add(r.outcome.Outputs == 0, "the job emitted nothing; if its windows are long, a lower --event-rate gets there sooner")
	return notes
}

var stackFrame = regexp.MustCompile(`(?m)^\tat (([^(\s]+)\(.*\))`)

// ownLine returns the innermost frame of the job's own code in a stack trace, or "".
func (r *run) ownLine(trace string) string {
	for _, cause := range slices.Backward(strings.Split(trace, "\nCaused by: ")) {
		for _, frame := range stackFrame.FindAllStringSubmatch(cause, -1) {
			if r.jar.IsUsers(frame[2]) {
				return frame[1]
			}
		}
	}
	return ""
}

// isThrownByJob tells an exception in the job from a failure of the cluster, or of the input.
func (r *run) isThrownByJob(f *jvm.Failure) bool {
	has := func(text string) bool { return strings.Contains(f.Trace, text) }
	if slices.ContainsFunc(notTheJobs, has) || f.Is(jvm.ErrOutOfHeap) {
		return false
	}
	return r.ownLine(f.Trace) != "" || has("keystress.load.MeteredOperator.process") ||
		has("keystress.load.Unpacker.process")
}

// notTheJobs are signs in a stack trace that the disk, the network or keystress has failed, under the job's calls.
var notTheJobs = []string{
	"org.rocksdb.RocksDBException", "No space left on device", "org.apache.flink.runtime.io.network.netty.exception.",
	"keystress.host.Failure$Stop", "keystress.load.Reporter.", "keystress.load.Census.",
}

func (r *run) exception() reports.Violation {
	const shownLines = 14
	trace := r.jar.Mask.All(r.thrown.Trace)
	_, innermost, found := strings.CutLast(trace, "\nCaused by: ")
	if !found {
		innermost = trace
	}
	lines := strings.Split(innermost, "\n")
	return reports.Violation{
		Promise: string(promise.NoException), Where: r.ownLine(trace),
		Problem: "the job throws " + (&jvm.Failure{Trace: trace}).Cause(),
		Detail:  strings.Join(lines[:min(len(lines), shownLines)], "\n"),
	}
}
