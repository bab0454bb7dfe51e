package crash

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keystress/keystress/engines/checkpoint"
	"github.com/keystress/keystress/internal/child"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A childReport is what a parent has heard from a child.
type childReport struct {
	reports.Attempt
	injected interruption
	result   *reports.Result
	answer   *answer
	stderr   child.Output
}

// runAttempt runs one child. It returns a result only if the job need not be resumed.
func (c *test) runAttempt(ctx context.Context, a attempt) (*reports.Result, error) {
	latest, err := checkpoint.Latest(a.Checkpoints.Dir)
	if err != nil {
		return nil, err
	}
	a.Checkpoints.Resume = latest != ""
	promised := c.saved
	report, err := c.runChild(ctx, a)
	if err != nil {
		return nil, err
	}
	c.record(report)
	if report.Restore != nil {
		c.addLeg(a.Config, report.Restore.Position)
	}
	cause := injectedErrors[report.injected]
	switch {
	case promised > 0 && (latest == "" || report.Restore != nil && report.Restore.Position < promised):
		return nil, c.broken(promise.Checkpoints, "a checkpoint that had been reported as saved is lost",
			fmt.Sprint("one after event ", promised), filepath.Base(latest))
	case report.result != nil && report.result.Verdict == reports.Fail:
		return report.result, nil
	case report.result == nil && report.End != "":
		return nil, nil // it was killed
	case report.result == nil:
		return nil, c.broken(promise.Checkpoints, "the job could not be resumed, or died by itself", "a result",
			fmt.Sprintf("%q", report.stderr.Failure()))
	case cause != nil && (report.result.Verdict != reports.Error ||
		!strings.Contains(report.result.Reason, cause.Error())):
		return nil, c.broken(promise.ErrorsSurface, "a failed write did not end the job with its cause",
			cause.Error(), report.result.Headline())
	case report.injected != "":
		return nil, nil
	case report.result.Verdict == reports.Error:
		return nil, fmt.Errorf("process %d: %s", len(c.result.Crash.Attempts), report.result.Reason)
	default:
		return report.result, nil
	}
}

// runChild starts a child and gathers what it has said by its end.
func (c *test) runChild(ctx context.Context, a attempt) (*childReport, error) {
	stateDir := filepath.Join(c.dir, "state")
	defer os.RemoveAll(stateDir) // a child that is killed cannot
	report := &childReport{Backend: a.Backend.Name, Parallelism: a.Parallelism}
	args := slices.Concat(c.Command[1:], a.Flags().Args(), []string{"--state-dir", stateDir})
	// The messages say more than the exit status.
	exit, err := child.Run[message](ctx, child.Command{Path: c.Command[0], Args: args, Stderr: &report.stderr}, a.plan)
	if err != nil {
		return nil, err
	}
	for _, m := range exit.Messages {
		c.saved = max(c.saved, m.Saved)
		report.Restore = cmp.Or(m.Restored, report.Restore)
		report.End = cmp.Or(report.End, string(m.Killed))
		report.injected = cmp.Or(m.Injected, report.injected)
		report.answer = cmp.Or(m.Answer, report.answer)
		report.result = cmp.Or(m.Result, report.result)
	}
	return report, nil
}

func (c *test) record(report *childReport) {
	if report.result != nil {
		report.End = string(cmp.Or(report.injected, finished))
	}
	attempts := c.result.Crash.Attempts
	witnesses := c.result.Witnesses
	if report.Restore != nil && report.Restore.Items > 0 {
		previous := attempts[len(attempts)-1]
		witnesses[restoredState]++
		if previous.Parallelism != report.Parallelism {
			witnesses[rescaled]++
		}
		if previous.Backend != report.Backend {
			witnesses[movedBackend]++
		}
	}
	if report.End != "" && report.End != string(finished) {
		witnesses[report.End]++
	}
	c.result.Crash.Attempts = append(c.result.Crash.Attempts, report.Attempt)
	if c.Options.Progress != nil {
		c.Options.Progress(c.kills())
	}
}
