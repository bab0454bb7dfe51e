package properties

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/properties/internal/cases"
	"github.com/keystress/keystress/properties/internal/gotest"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/properties/watch"
	"github.com/keystress/keystress/reports"
)

// CorpusDir is where [TestBackend] keeps failing cases, relative to the package under test.
const CorpusDir = "testdata/keystress"

// TestBackend runs the keyed runtime over backends that open gives, a fresh one
// for each case, with a subtest for each promise.
//
// A failure is shrunk and saved in [CorpusDir]. The subtest "corpus" replays
// every case there, so committing the file makes it a regression test.
//
// The environment variable KEYSTRESS_SEED sets the seed, a number or "random",
// and KEYSTRESS_BUDGET a time to search for, such as "5m". With -short there
// are fewer cases and no large ones. Data races are found only with -race, and
// the test must not be parallel.
func TestBackend(t *testing.T, open engines.Factory) {
	t.Helper()
	settings := gotest.Read(t)
	target := Target{Backend: open, Dir: t.TempDir()}
	t.Run("corpus", func(t *testing.T) { replayCorpus(t, target) })
	for _, family := range cases.Families {
		t.Run(string(family.Promise), func(t *testing.T) { testPromise(t, target, family.Promise, settings) })
	}
	if !watch.RaceDetector {
		t.Log("data races were not checked: run with -race")
	}
}

func testPromise(t *testing.T, target Target, p promise.Promise, settings gotest.Settings) {
	const shortCases = 40
	suite := Suite{Target: target, Seed: settings.Seed, Only: p, Short: settings.Short, stretch: true}
	switch families := len(cases.Families); {
	case settings.Budget > 0:
		suite.Budget = max(settings.Budget/time.Duration(families), 1)
	case suite.Short:
		suite.Cases = shortCases
	default:
		suite.Cases = DefaultCases / families / 2
	}
	findings, err := suite.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	result := newTestResult(t, settings)
	suite.Judge(result, findings)
	if f := findings.Failure; f != nil {
		path, err := f.Save(CorpusDir)
		if err != nil {
			t.Errorf("save the failing case: %v", err)
		}
		pattern := fmt.Sprintf("^%scorpus/%s$", regexp.QuoteMeta(strings.TrimSuffix(t.Name(), string(p))), filepath.Base(path))
		result.Promises, result.Violations[0].Replay = nil, "go test -run "+gotest.Quote(pattern)
	}
	conclude(t, result)
}

func newTestResult(t *testing.T, settings gotest.Settings) *reports.Result {
	return &reports.Result{Command: t.Name(), Repeat: settings.Command(t.Name()), Witnesses: map[string]int64{}}
}

// conclude logs a result, and fails the test unless it is a pass.
func conclude(t *testing.T, result *reports.Result) {
	t.Helper()
	if err := result.WriteText(t.Output()); err != nil || result.Verdict != reports.Pass {
		t.Fail()
	}
}

func replayCorpus(t *testing.T, target Target) {
	paths, _ := filepath.Glob(filepath.Join(CorpusDir, "*.json*")) // the pattern is valid
	if len(paths) == 0 {
		t.Skip("no cases in " + CorpusDir)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { replayFile(t, target, path) })
	}
}

func replayFile(t *testing.T, target Target, path string) {
	all, err := script.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range all {
		findings, err := target.Replay(t.Context(), c)
		if err != nil {
			t.Fatalf("case %q: %v", c.Name, err)
		}
		if f := findings.Failure; f != nil {
			conclude(t, &reports.Result{Command: fmt.Sprintf("case %q", c.Name), Verdict: reports.Fail, Violations: []reports.Violation{f.Report()}})
		} else if findings.Unreached != "" {
			t.Errorf("case %q is inconclusive: %s", c.Name, findings.Unreached)
		}
	}
}
