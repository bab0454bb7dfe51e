package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/keystress/keystress/internal/benchtext"
	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// installedName returns the executable's name if that is on the PATH, and otherwise the one
// that go install would give it. Nobody else has a temporary build, as CI makes.
func installedName() string {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	info, ok := debug.ReadBuildInfo()
	if _, err := exec.LookPath(name); err == nil || !ok || info.Path == "command-line-arguments" {
		return name
	}
	return path.Base(majorVersion.ReplaceAllString(info.Path, ""))
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// resultFlags say where a command's result goes.
type resultFlags struct {
	JSON    bool   `group:"Output" name:"json" help:"Write the result to standard output as one JSON object."`
	Verbose bool   `group:"Output" short:"v" help:"Print every figure, check and witness."`
	Out     string `group:"Output" placeholder:"DIR" long:"out"`
}

// outputFlags are for the commands that can find a failing case.
type outputFlags struct {
	resultFlags
	CaseDir string `group:"Output" placeholder:"DIR" long:"case_dir"`
}

// These folders take what must not be lost, when there is no --out.
const (
	defaultCaseDir    = "keystress-failures"
	defaultProfileDir = "keystress-profiles"
)

func (o outputFlags) caseDir() string { return cmp.Or(o.CaseDir, o.Out, defaultCaseDir) }

// report runs a command and writes its result, as text to summary unless JSON is asked for.
func (o resultFlags) report(in *invocation, summary io.Writer, command func() (*reports.Result, error)) error {
	if err := o.prepare(in); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	result, err := command()
	if result == nil {
		return err
	}
	in.status = result.Verdict.ExitStatus()
	result.Repeat = in.ownCommand(result.Repeat)
	for i := range result.Violations {
		result.Violations[i].Replay = in.ownCommand(result.Violations[i].Replay)
	}
	var saveErr error
	if o.Out != "" && in.given("case-dir") == "" {
		saveErr = casefile.Gather(result, o.Out)
	}
	saveErr = errors.Join(saveErr, o.save(result, err != nil && !hasFindings(result)))
	switch {
	case o.JSON:
		err = cmp.Or(err, result.WriteJSON(in.Out))
	case result.Verdict != reports.Error || err == nil: // an error's one line says it all
		err = cmp.Or(err, o.writeText(summary, result))
		if o.Out != "" && saveErr == nil && in.given("profile") != "" {
			fmt.Fprintln(in.Err, "The profiles and the report are in", display.Printable(o.Out))
		}
	}
	return errors.Join(err, saveErr)
}

// writeText follows the summary with a benchmark's repeats, unless a person would have to
// scroll past them: they are for benchstat.
func (o resultFlags) writeText(w io.Writer, result *reports.Result) error {
	write := result.WriteText
	if o.Verbose {
		write = result.WriteVerboseText
	}
	if err := write(w); err != nil || result.Bench == nil || isTerminal(w) && !o.Verbose {
		return err
	}
	_, err := fmt.Fprintln(w)
	return cmp.Or(err, benchtext.Write(w, result))
}

// save writes the result to the folder of --out, if there is one. The result of
// a command that never got started, as with a mistyped flag, replaces no other.
func (o resultFlags) save(result *reports.Result, neverStarted bool) error {
	switch {
	case o.Out == "":
		return nil
	case !neverStarted:
		return folder.Save(o.Out, result)
	}
	saved, err := folder.SaveIfAbsent(o.Out, result)
	if err == nil && !saved {
		return fmt.Errorf("%s keeps its earlier result", o.Out)
	}
	return err
}

// hasFindings reports whether a command measured or checked anything.
func hasFindings(r *reports.Result) bool {
	return len(r.Violations) > 0 || len(r.Checks) > 0 ||
		r.Run != nil && r.Events > 0 ||
		r.Campaign != nil && r.Campaign.Cases > 0 ||
		r.Crash != nil && len(r.Crash.Attempts) > 0 ||
		r.Bench != nil && len(r.Bench.Cells) > 0
}

func (o *resultFlags) prepare(in *invocation) error {
	profiled := in.given("profile") != ""
	switch {
	case o.Out == "" && in.given("out") != "":
		return errors.New("the folder's name is empty")
	case o.Out == "" && !profiled:
		return nil
	}
	o.Out = cmp.Or(o.Out, defaultProfileDir)
	return folder.Prepare(o.Out, profiled)
}
