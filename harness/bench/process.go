package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// Process returns a runner that starts a keystress program anew for each run.
func Process(executable string) Runner {
	return func(ctx context.Context, flags harness.Flags) (*reports.Result, error) {
		args := slices.Concat([]string{"run", "--json"}, flags.Args())
		if flags.Settings()["profile"] == "" {
			return execute(ctx, executable, args)
		}
		dir, err := os.MkdirTemp("", "keystress-bench-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if _, err := execute(ctx, executable, append(args, "--out", dir)); err != nil {
			return nil, err
		}
		return folder.Load(dir)
	}
}

func execute(ctx context.Context, executable string, args []string) (*reports.Result, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, executable, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// An interrupt lets the run remove its files; the kill comes if it does not end.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 20*time.Second
	runErr := cmd.Run()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	result, err := reports.Parse(stdout.Bytes())
	if err == nil && cmd.ProcessState.ExitCode() == result.Verdict.ExitStatus() {
		return result, nil
	}
	if line, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); line != "" {
		return nil, errors.New(strings.TrimPrefix(line, "keystress: "))
	}
	return nil, fmt.Errorf("%s: %w", executable, cmp.Or(runErr, err, errors.New("its exit status belies its verdict")))
}
