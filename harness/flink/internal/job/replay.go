package job

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// Replay runs saved findings again. Options that are set, such as the jar, replace those in the files.
func Replay(ctx context.Context, o Options, files []string) (*reports.Result, error) {
	var all []*savedCase
	for _, file := range files {
		saved, err := loadSaved(file)
		if err != nil {
			return nil, err
		}
		all = append(all, saved)
	}
	flags := o.flags()
	result := settings.NewResult(ctx, "replay", 0, flags)
	result.Repeat = o.WithArgs(flags.Command(slices.Concat([]string{"replay"}, files)...))
	var doubts verdict.Doubts
	for i, saved := range all {
		if n := saved.Job.Arguments; n != len(o.Args) {
			result.Notes = append(result.Notes, fmt.Sprintf(
				"%s was found with %d of the job's arguments, and %d are given after --", files[i], n, len(o.Args)))
		}
		if err := saved.findJars(o, filepath.Dir(files[i])); err != nil {
			return nil, fmt.Errorf("%s: %w", files[i], err)
		}
		check, err := replay(ctx, saved.complete(o), saved, files[i], result)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", files[i], err)
		}
		if check.Verdict == reports.Inconclusive {
			doubts.Incomplete = cmp.Or(doubts.Incomplete, check.Note)
		}
		result.Checks = append(result.Checks, check)
	}
	verdict.Judge(result, doubts)
	result.Seconds = time.Since(result.Started).Seconds()
	return result, nil
}

// replay gives each file its own JVMs, since a static field would carry one case into the next.
func replay(ctx context.Context, o Options, file *savedCase, path string, r *reports.Result) (reports.Check, error) {
	start := time.Now()
	check := reports.Check{Name: file.Finding, Verdict: reports.Pass, Steps: len(file.Records)}
	s, stop, err := open(ctx, o, file)
	if err != nil {
		return check, err
	}
	defer stop()
	cases, err := campaign.New(s, campaign.Settings{Waivers: s.waivers})
	if err != nil {
		return check, err
	}
	saved, err := s.Load(path)
	if err != nil {
		return check, err
	}
	if saved[0].Obsolete != "" {
		check.Verdict, check.Note = reports.Inconclusive, saved[0].Obsolete
		return check, nil
	}
	_, failures, err := cases.Replay(ctx, path, saved[0])
	if c := saved[0].Case.operator; c != nil && c.obstacle != "" {
		check.Verdict, check.Note = reports.Inconclusive, fmt.Sprintf("operator %q: %s", c.Name, c.obstacle)
	}
	for _, f := range failures {
		check.Verdict, check.Note = reports.Fail, f.Violation.Problem
		if f.Waiver != nil {
			check.Verdict = reports.Waived
		}
		r.Violations = append(r.Violations, f.Report())
	}
	check.Seconds = time.Since(start).Seconds()
	return check, err
}
