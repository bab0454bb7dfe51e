package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/keystress/keystress/reports"
)

// outputFlags say where a command's result goes.
type outputFlags struct {
	JSON bool   `group:"Output" name:"json" help:"Write the result to standard output as one JSON object."`
	Out  string `group:"Output" placeholder:"DIR" help:"Save the result, and any failing case, in this folder."`
}

// profileFlags are for the commands that put load on a job.
type profileFlags struct {
	Profile []string `group:"Output" placeholder:"KIND" help:"Take profiles: any of cpu, heap, allocs, mutex, block, goroutine and trace. They go to --out."`
}

// defaultCaseDir takes failing cases when there is no --out.
const defaultCaseDir = "keystress-failures"

func (o outputFlags) caseDir() string { return cmp.Or(o.Out, defaultCaseDir) }

// report runs a command and writes its result, as text to summary unless JSON is asked for.
func (o outputFlags) report(in *invocation, summary io.Writer, command func() (*reports.Result, error)) error {
	if o.Out != "" {
		if err := os.MkdirAll(o.Out, 0o777); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	result, err := command()
	if result == nil {
		return err
	}
	in.status = result.Verdict.ExitStatus()
	switch {
	case o.JSON:
		err = cmp.Or(err, result.WriteJSON(in.Out))
	case result.Verdict != reports.Error: // whose one line says it all
		err = cmp.Or(err, result.WriteText(summary))
	}
	if o.Out != "" {
		err = errors.Join(err, save(result, o.Out))
	}
	return err
}

func save(result *reports.Result, dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, "result.json"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(result.WriteJSON(file), file.Close())
}
