package campaign

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/internal/verdict"
)

// ErrUnsavable is wrapped by the error of a subject that has no file form for a case.
var ErrUnsavable = errors.New("the case cannot be saved")

// Save writes a failure to a file in dir, which it creates, and sets the failure's
// File. The name follows from the contents, so nothing else is overwritten.
func Save[C any](subject Subject[C], f *Failure[C], dir string) error {
	name, data, err := subject.Encode(f)
	if err != nil {
		return err
	}
	path, err := casefile.Save(dir, name, data)
	if err == nil {
		f.File = path
	}
	return err
}

// Corpus returns the paths of the saved cases in a folder, which need not exist.
func Corpus(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && strings.Contains(entry.Name(), ".json") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// Replay runs a saved case as it is, and returns its last outcome and the failures
// of all its tries, which become the campaign's too. Its witnesses do not count
// for the campaign: a search must pass on its own cases.
func (c *Campaign[C]) Replay(ctx context.Context, path string, saved Saved[C]) (Outcome, []*Failure[C], error) {
	if c.halted != "" {
		return Outcome{Halt: c.halted}, nil, nil
	}
	var outcome Outcome
	var failures []*Failure[C]
	has := func(name string) bool {
		return slices.ContainsFunc(failures, func(f *Failure[C]) bool { return f.Violation.Name() == name })
	}
	// A name that an earlier release saved may have been split since.
	shown := func(f *Failure[C]) bool { return isWithin(f.Violation.Name(), saved.Shows) }
	for try := 0; try < max(saved.Tries, 1) && !slices.ContainsFunc(failures, shown); try++ {
		var err error
		outcome, err = c.subject.Run(ctx, saved.Case, nil)
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return Outcome{}, nil, err
		}
		for _, v := range outcome.Violations {
			if !has(v.Name()) {
				failures = append(failures, c.keepSaved(ctx, path, saved, v, outcome.Racy))
			}
		}
	}
	c.halted = outcome.Halt
	return outcome, failures, nil
}

func (c *Campaign[C]) keepSaved(
	ctx context.Context, path string, saved Saved[C], v *verdict.Violation, racy bool,
) *Failure[C] {
	f := &Failure[C]{Violation: v, Case: saved.Case, Aim: saved.Aim, Flaky: racy, File: path}
	narrate(ctx, c.subject, f)
	c.keep(f)
	return f
}
