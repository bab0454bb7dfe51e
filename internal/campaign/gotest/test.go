package gotest

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/internal/machine"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// A Plan is how one subject is tested.
type Plan struct {
	Settings
	Call       Call
	Unwaivable []promise.Promise
	// Cases is the usual number for each series, and ShortCases that under -short.
	Cases, ShortCases int
	// ShrinkBudget is that of [campaign.Settings].
	ShrinkBudget time.Duration
	Waivers      campaign.Waivers
	// Corpus is the folder whose cases are replayed first, and where failures are saved.
	Corpus string
	// SaveIn, if set, takes the failures instead.
	SaveIn string
}

type tester[C any] struct {
	Plan
	name     string // of the test
	ctx      context.Context
	subject  campaign.Subject[C]
	campaign *campaign.Campaign[C]
	// searched and searchErr are for a subject whose one search serves all subtests.
	searched  bool
	searchErr error
}

// Test replays the corpus and then searches, with a subtest for each promise. It
// saves what it finds. Given one case, it replays that and nothing else.
func Test[C any](t *testing.T, subject campaign.Subject[C], plan Plan) {
	t.Helper()
	r := newTester(t, subject, plan)
	if r.Case != "" {
		t.Run("replay", func(t *testing.T) { r.replayFile(t, r.Case, false) })
		return
	}
	defer r.saveResult(t)
	t.Run(r.corpusTest(), r.replayCorpus)
	if aims := subject.Aims(); len(aims) > 0 {
		for _, aim := range aims {
			t.Run(string(aim), func(t *testing.T) {
				t.Helper()
				r.testAim(t, aim, len(aims))
			})
		}
		return
	}
	for _, row := range subject.Promises() {
		r.testPromise(t, promise.Promise(row.Name))
	}
}

func newTester[C any](t *testing.T, subject campaign.Subject[C], plan Plan) *tester[C] {
	t.Helper()
	c, err := campaign.New(subject, campaign.Settings{
		Seed: plan.Seed, Shard: plan.Shard, ShrinkBudget: plan.ShrinkBudget,
		Waivers: plan.Waivers, Unwaivable: plan.Unwaivable,
	})
	if err != nil {
		t.Fatal(err)
	}
	return &tester[C]{Plan: plan, name: t.Name(), ctx: contextOf(t), subject: subject, campaign: c}
}

// contextOf ends a little before go test's timeout, which would kill this process
// with its findings unreported and its children still running.
func contextOf(t *testing.T) context.Context {
	deadline, ok := t.Deadline()
	if !ok {
		return t.Context()
	}
	margin := min(time.Until(deadline)/10, 2*time.Second)
	ctx, cancel := context.WithDeadlineCause(t.Context(), deadline.Add(-margin),
		errors.New("go test's -timeout is near"))
	t.Cleanup(cancel)
	return ctx
}

// length is that of the search of one of several series.
func (p Plan) length(series int) campaign.Length {
	length := campaign.Usual(p.Cases)
	if p.Short {
		length = campaign.Usual(p.ShortCases)
	}
	if p.Budget > 0 {
		length.Cases = 0
		length.Budget = max(p.Budget/time.Duration(series), 1)
	}
	return length
}

func (r *tester[C]) testAim(t *testing.T, aim promise.Promise, series int) {
	t.Helper()
	err := r.campaign.Search(r.ctx, r.length(series), aim)
	r.searchErr = cmp.Or(r.searchErr, err)
	if err != nil {
		t.Errorf("the search could not be finished: %v", err)
	}
	r.report(t, aim, t.Name())
}

// testPromise searches in the first subtest that is selected, so that a run of
// the corpus alone does not.
func (r *tester[C]) testPromise(t *testing.T, p promise.Promise) {
	t.Helper()
	selected := false
	t.Run(string(p), func(t *testing.T) {
		t.Helper()
		selected = true
		if !r.searched {
			r.searched = true
			r.searchErr = r.campaign.Search(r.ctx, r.length(1))
			if r.searchErr != nil {
				t.Errorf("the search could not be finished: %v", r.searchErr)
			}
		}
		r.report(t, p, r.name)
	})
	if selected || !r.searched {
		return
	}
	// A filter must not be a silent waiver.
	var result reports.Result
	r.campaign.JudgePromise(&result, p)
	if result.Verdict != reports.Pass {
		t.Logf("%s did not pass, but was not selected", p)
	}
}

// saveResult writes the result and its reports, if the environment asks for them.
func (r *tester[C]) saveResult(t *testing.T) {
	t.Helper()
	if r.Out == "" {
		return
	}
	result := machine.NewResult(r.ctx, r.name+r.Call.Suffix())
	result.Repeat = r.command(r.name)
	r.campaign.Judge(result)
	if r.searchErr != nil && result.Verdict != reports.Fail {
		result.Verdict, result.Reason = reports.Error, r.searchErr.Error()
	}
	dir := filepath.Join(r.Out, filepath.FromSlash(packagePath()), result.Command)
	// Whoever downloads the folder has not got this machine's corpus.
	for i, v := range result.Violations {
		if v.CaseFile != "" {
			path, _ := filepath.Abs(v.CaseFile) // it has just been read or written
			result.Violations[i].CaseFile, result.Violations[i].Replay = path, r.replayByVariable(path, v.Name())
		}
	}
	if err := errors.Join(casefile.Gather(result, dir), folder.Save(dir, result)); err != nil {
		t.Errorf("%s: %v", outVariable, err)
		return
	}
	t.Logf("the result and its reports are in %s", dir)
}

// packagePath keeps apart the tests of different packages that have one name.
func packagePath() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	return strings.TrimSuffix(info.Path, ".test")
}

// packageArgument lets a go test command work from any folder of the module.
func packageArgument() string {
	if path := packagePath(); path != "" && path != "command-line-arguments" {
		return " " + path
	}
	return ""
}
