package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/keystress/keystress/harness/internal/await"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

type savedCase = campaign.Saved[*script.Case]

// Replay runs the cases in some files, all of which it reads first. Its results
// and errors are as for harness.Run.
func Replay(ctx context.Context, t Target, files []string) (*reports.Result, error) {
	var all [][]savedCase
	for _, file := range files {
		cases, err := await.Call(ctx, func() ([]savedCase, error) { return backend.Subject{}.Load(file) })
		if err != nil {
			return nil, cmp.Or(belongsToTest(file), err)
		}
		all = append(all, cases)
	}
	flags := t.flags()
	result := settings.NewResult(ctx, "replay", 0, flags)
	result.Repeat = flags.Command(slices.Concat([]string{"replay"}, files)...)
	return t.withSubject(ctx, result, func(subject backend.Subject) error {
		cases, err := campaign.New(subject, campaign.Settings{})
		if err != nil {
			return err
		}
		r := &replay{campaign: cases, differences: subject.Deviations.Differences, result: result}
		defer r.judge()
		for i, file := range files {
			for _, saved := range all[i] {
				if err := r.run(ctx, file, saved); err != nil {
					return fmt.Errorf("case %.80q: %w", saved.Title, err)
				}
			}
		}
		return nil
	})
}

// belongsToTest says how to replay a saved failure of a Go operator or a store, whose code
// is in the user's test. It returns nil for any other file.
func belongsToTest(file string) error {
	const largest = 64 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil //nolint:nilerr // the reader of cases has said what is wrong
	}
	data, _ := os.ReadFile(file) // likewise
	var subject, call string
	switch has := func(member string) bool { return gjson.GetBytes(data, member).Exists() }; {
	case has("records") && !has("steps"):
		subject, call = "a Go operator", "TestOperator"
	case has("promise") && has("case"):
		subject, call = "a store", "TestStore"
	default:
		return nil
	}
	// Both the corpus and KEYSTRESS_OUT keep a case in a folder with its test's name.
	test := "NAME"
	path, _ := filepath.Abs(file) // without it, the name is left to the user
	for _, dir := range strings.Split(filepath.Dir(path), string(filepath.Separator)) {
		if strings.HasPrefix(dir, "Test") {
			test, _, _ = strings.Cut(dir, "#")
		}
	}
	command := fmt.Sprintf("%s go test ./... -count=1 -run %s", casefile.Assignment(path), shellquote.Join(test))
	return fmt.Errorf("%s is a case for %s, which only the test that calls properties.%s can run; in its module: %s",
		file, subject, call, command)
}

// A replay adds a check to its result for each case.
type replay struct {
	campaign    *campaign.Campaign[*script.Case]
	differences []backend.Difference
	result      *reports.Result
	unreached   string // the first check that a case asks for and never came to
}

func (r *replay) run(ctx context.Context, file string, saved savedCase) error {
	const maxViolations = 10 // the checks still name every case that failed
	start := time.Now()
	outcome, failures, err := r.campaign.Replay(ctx, file, saved)
	if err != nil {
		return err
	}
	for name, n := range outcome.Witnesses {
		r.result.Witnesses[name] += n
	}
	r.unreached = cmp.Or(r.unreached, outcome.Unreached)
	check := reports.Check{Name: saved.Title, Seconds: time.Since(start).Seconds(), Steps: saved.Case.Size()}
	switch {
	case len(failures) > 0:
		check.Verdict, check.Note = reports.Fail, failures[0].Violation.Error()
	case outcome.Unreached != "":
		check.Verdict, check.Note = reports.Inconclusive, outcome.Unreached
	default:
		check.Verdict, check.Note = reports.Pass, r.differencesMet(outcome)
	}
	r.result.Checks = append(r.result.Checks, check)
	if len(failures) > 0 && len(r.result.Violations) < maxViolations {
		v := failures[0].Report()
		v.Where = fmt.Sprintf("%s, case %.80q, %s", file, saved.Title, v.Where)
		r.result.Violations = append(r.result.Violations, v)
	}
	return nil
}

func (r *replay) differencesMet(outcome campaign.Outcome) string {
	var met []string
	for _, d := range r.differences {
		if outcome.Witnesses[d.Witness()] > 0 {
			met = append(met, d.Name)
		}
	}
	if len(met) == 0 {
		return ""
	}
	return "apart from known differences: " + strings.Join(met, ", ")
}

func (r *replay) judge() {
	occurred := func(h hazard.Hazard) bool { return r.result.Witnesses[h.String()] > 0 }
	incomplete := r.unreached
	if !slices.ContainsFunc([]hazard.Hazard{hazard.Read, hazard.BytesReused, hazard.ErrorInjected}, occurred) {
		incomplete = cmp.Or(incomplete, "the cases use no state")
	}
	verdict.Judge(r.result, verdict.Doubts{Incomplete: incomplete})
}
