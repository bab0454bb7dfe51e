package campaign

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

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
	name = strings.ReplaceAll(name, "/", "-")
	path := filepath.Join(dir, fmt.Sprintf("%s-%08x.json", name, uint32(xxh3.Hash(data))))
	if err := writeNew(path, data); err != nil {
		return err
	}
	f.File = path
	return nil
}

// writeNew writes a file aside and renames it, so that a full disk or a kill
// leaves no half of a case for later runs to fail on.
func writeNew(path string, data []byte) error {
	held, err := os.ReadFile(path)
	switch {
	case err == nil && bytes.Equal(held, data):
		return nil
	case err == nil:
		return fmt.Errorf("%s: %w, with other contents", path, fs.ErrExist)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	aside := filepath.Join(filepath.Dir(path), fmt.Sprintf(".saving-%d-%x", os.Getpid(), xxh3.HashString(path)))
	err = os.WriteFile(aside, data, 0o666)
	if err == nil {
		err = os.Rename(aside, path)
	}
	if err != nil {
		_ = os.Remove(aside) // it may not exist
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
