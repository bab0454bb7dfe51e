package gotest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// report ends the subtest of a promise with its verdict. Repeat names the test
// that runs the same cases again.
func (r *tester[C]) report(t *testing.T, p promise.Promise, repeat string) {
	t.Helper()
	result := &reports.Result{Command: t.Name(), Repeat: r.command(repeat)}
	failures := r.campaign.JudgePromise(result, p)
	row := result.Promises[0]
	// It is deferred so that a failure comes first.
	defer logIdleState(t, result.IdleState)
	result.IdleState = nil
	switch {
	case len(failures) > 0:
		for _, f := range failures {
			r.save(t, f)
		}
		r.reportFailures(t, result.Repeat, failures, func(v *verdict.Violation) string { return v.Situation })
	case row.Verdict == reports.Unchecked:
		t.Skip("not checked: " + row.Note)
	case r.searchErr != nil:
		t.Skip("not checked: the search could not be finished")
	case r.campaign.Halted() != "" && r.campaign.Failed():
		t.Skip("not checked: " + r.campaign.Halted()) // an earlier subtest has failed for that
	case row.Verdict == reports.Waived:
		t.Skipf("WAIVED %s\nit was not put to the test", row.Waiver)
	case row.Verdict == reports.NotExercised:
		t.Skip("not exercised: it never happened that " + row.Hazards[0].Meaning)
	default:
		write(t, result)
	}
}

func logIdleState(t *testing.T, states []reports.IdleState) {
	for _, idle := range states {
		fmt.Fprintln(t.Output(), idle)
	}
}

// reportFailures gives each failure that has a name a subtest of its own. It skips
// the test if all are waived.
func (r *tester[C]) reportFailures(
	t *testing.T, repeat string, failures []*campaign.Failure[C], name func(*verdict.Violation) string,
) {
	t.Helper()
	for _, f := range failures {
		if name(f.Violation) == "" {
			r.reportFailure(t, repeat, f)
			continue
		}
		selected := false
		t.Run(name(f.Violation), func(t *testing.T) {
			t.Helper()
			selected = true
			r.reportFailure(t, repeat, f)
			skipUnlessFailed(t)
		})
		if !selected {
			t.Logf("%s did not pass, but was not selected", f.Violation.Name())
		}
	}
	skipUnlessFailed(t)
}

func skipUnlessFailed(t *testing.T) {
	t.Helper()
	if !t.Failed() {
		t.SkipNow()
	}
}

func (r *tester[C]) reportFailure(t *testing.T, repeat string, f *campaign.Failure[C]) {
	t.Helper()
	if f.Waiver != nil {
		t.Logf("WAIVED %s\nseen in %d of the cases: %s", f.Waiver, f.Seen, f.Violation.Problem)
		return
	}
	result := &reports.Result{Command: t.Name(), Repeat: repeat, Violations: []reports.Violation{f.Report()}}
	if repeat == "" { // no search has found it
		result.Notes = []string{"the saved case in " + f.File + " still fails"}
	} else if filepath.Dir(f.File) == r.Corpus {
		result.Notes = []string{"the case is in " + f.File + ", and will be run first from now on"}
	}
	verdict.Judge(result, verdict.Doubts{})
	// The headline would only repeat go test's own line, and the one after it.
	var text strings.Builder
	_ = result.WriteText(&text) // a Builder cannot fail
	_, failure, _ := strings.Cut(text.String(), "\n\n")
	fmt.Fprint(t.Output(), failure)
	t.Fail()
}

// write logs a result, and fails the test unless it is a pass.
func write(t *testing.T, result *reports.Result) {
	t.Helper()
	if err := result.WriteVerboseText(t.Output()); err != nil || result.Verdict != reports.Pass {
		t.Fail()
	}
}

// save adds a new failure to the corpus.
func (r *tester[C]) save(t *testing.T, f *campaign.Failure[C]) {
	t.Helper()
	if f.Waiver != nil || f.File != "" {
		return
	}
	switch err := campaign.Save(r.subject, f, cmp.Or(r.SaveIn, r.Corpus)); {
	case errors.Is(err, campaign.ErrUnsavable):
		t.Log(err)
	case err != nil:
		t.Errorf("save the failing case: %v", err)
	case r.SaveIn != "":
		f.File, _ = filepath.Abs(f.File) // it has just been written
		f.Replay = r.replayByVariable(f.File, f.Violation.Name())
	default:
		f.Replay = r.replayFromCorpus(f)
	}
}

func (r *tester[C]) replayFromCorpus(f *campaign.Failure[C]) string {
	test := r.name + "/" + r.corpusTest() + "/" + filepath.Base(f.File)
	return fmt.Sprintf("go test%s -run %s%s", raceFlag(f.Violation.Name()), Quote(Pattern(test)), packageArgument())
}

// replayByVariable returns a command that needs the case in no corpus.
func (r *tester[C]) replayByVariable(file, violation string) string {
	return fmt.Sprintf("%s go test%s -count=1 -run %s%s",
		casefile.Assignment(file), raceFlag(violation), Quote(Pattern(r.name)), packageArgument())
}

func raceFlag(violation string) string {
	if strings.HasPrefix(violation, string(promise.NoRace)) {
		return " -race"
	}
	return ""
}
