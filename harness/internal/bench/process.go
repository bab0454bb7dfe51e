package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/child"
	"github.com/keystress/keystress/internal/redact"
	"github.com/keystress/keystress/internal/scratch"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// Process returns a runner that starts a keystress program anew for each run, with the same end
// to every command line.
func Process(executable string, lastArgs ...string) Runner {
	return func(ctx context.Context, flags settings.Flags) (*reports.Result, error) {
		args := slices.Concat([]string{"run", "--json"}, flags.Args())
		if flags.Settings()["profile"] == "" {
			return execute(ctx, executable, slices.Concat(args, lastArgs))
		}
		dir, err := scratch.Make("")
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		if _, err := execute(ctx, executable, slices.Concat(args, []string{"--out", dir.Path}, lastArgs)); err != nil {
			return nil, err
		}
		return folder.Load(dir.Path)
	}
}

// WithJar returns a runner for another version of a Flink job.
func WithJar(run Runner, jar string) Runner {
	return func(ctx context.Context, flags settings.Flags) (*reports.Result, error) {
		flags = slices.Clone(flags)
		flags[slices.IndexFunc(flags, func(flag [2]string) bool { return flag[0] == "jar" })][1] = jar
		return run(ctx, flags)
	}
}

// A reply is how a run has ended. It may come from another release, so its members must not change.
type reply struct {
	Result json.RawMessage `json:",omitempty"`
	Error  string          `json:",omitempty"`
}

// Serve is the child's half of [Process]. It calls run, and sends the outcome to
// the benchmark that started this process, if one did.
func Serve(run func() (*reports.Result, error)) error {
	parent, connectErr := child.Connect[reply](new(struct{}))
	result, err := run()
	if errors.Is(connectErr, child.ErrNoParent) {
		return err
	}
	if connectErr != nil {
		return errors.Join(err, connectErr)
	}
	var r reply
	if err != nil {
		r.Error = redact.Text(strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	var encodeErr error
	if result != nil {
		r.Result, encodeErr = json.Marshal(result)
	}
	return errors.Join(err, encodeErr, parent.Send(r))
}

// cleanupTime is how long an interrupted run has before it is killed.
const cleanupTime = 20 * time.Second

func execute(ctx context.Context, executable string, args []string) (*reports.Result, error) {
	var stdout, stderr child.Output
	command := child.Command{Path: executable, Args: args, Stdout: &stdout, Stderr: &stderr, Grace: cleanupTime}
	exit, err := child.Run[reply](ctx, command, struct{}{})
	if err != nil {
		return nil, err
	}
	var r reply
	if len(exit.Messages) > 0 {
		r = exit.Messages[0]
	} else {
		r = printedReply(&stdout, &stderr)
	}
	result, err := reports.Parse(r.Result)
	switch {
	case err == nil && exit.State.ExitCode() == result.Verdict.ExitStatus():
		return result, nil
	case r.Error != "":
		return nil, errors.New(r.Error)
	case !exit.State.Success():
		return nil, fmt.Errorf("%s: %v", executable, exit.State)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", executable, err)
	}
	return nil, fmt.Errorf("%s: its exit status does not match its verdict", executable)
}

// printedReply is for a run that has sent no reply, because it died or because it
// is a baseline of an earlier release. Its backend may have printed too.
func printedReply(stdout, stderr *child.Output) reply {
	const start, end = "{\n  \"format\":", "\n}\n"
	result := stdout.Bytes()
	if i := bytes.LastIndex(result, []byte(start)); i >= 0 {
		result = bytes.SplitAfterN(result[i:], []byte(end), 2)[0]
	}
	line, _, _ := strings.Cut(stderr.Failure(), "\n")
	return reply{Result: result, Error: strings.TrimPrefix(line, "keystress: ")}
}
