package properties

import (
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/campaign/gotest"
	"github.com/keystress/keystress/internal/subject/backend"
	"github.com/keystress/keystress/internal/watch"
)

// TestBackend runs the keyed runtime over backends that open gives, a fresh one
// for each case, with a subtest for each promise. It runs 80 cases a promise, or
// with -short 40 and no large ones. With -race it leaves out the very largest.
//
// Its corpus is [CorpusDir] itself, since a case applies to any backend. Data races
// are found only with -race, and the test must not be parallel.
func TestBackend(t *testing.T, open engines.Factory, waivers ...Waiver) {
	t.Helper()
	plan := newPlan(t, waivers)
	if gotest.InChild() {
		return
	}
	plan.Unwaivable = essential
	plan.Cases, plan.ShortCases = 80, 40
	plan.Corpus = CorpusDir
	gotest.Test(t, backend.Subject{Backend: open, Dir: t.TempDir(), Short: plan.Short}, plan)
	if !watch.RaceDetector {
		t.Log("data races were not checked: run with -race")
	} else {
		t.Log("the largest cases were left out: run without -race too")
	}
}
