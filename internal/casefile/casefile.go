// Package casefile names the files of failing cases, and keeps them with the reports that
// tell of them, so that a result's folder can be replayed wherever it is taken.
//
// A file's name ends with a hash of its contents. So a file of that name is the same
// case in whatever folder it is found, and saving one never replaces another.
package casefile

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/reports"
)

var isCaseName = regexp.MustCompile(`^[^*?\[\\]+-[0-9a-f]{8}\.json$`).MatchString

func suffix(data []byte) string { return fmt.Sprintf("-%08x.json", uint32(xxh3.Hash(data))) }

// Save writes a case to a file in dir, which it creates, and returns its path.
func Save(dir, name string, data []byte) (string, error) {
	path := filepath.Join(dir, strings.ReplaceAll(name, "/", "-")+suffix(data))
	return path, writeNew(path, data)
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

// Find returns path if there is such a file. Otherwise it returns the saved case of that
// name in the current folder or up to two levels below, as in an unpacked CI artifact.
func Find(path string) string {
	name := filepath.Base(path)
	if _, err := os.Lstat(path); err == nil || !isCaseName(name) {
		return path
	}
	for _, dir := range []string{".", "*", filepath.Join("*", "*")} {
		if found, _ := filepath.Glob(filepath.Join(dir, name)); len(found) > 0 { // the pattern is valid
			return found[0]
		}
	}
	return path
}

// Gather copies a result's failing cases into the folder of its reports. A result may come
// from anywhere and name any file, so it takes only those whose contents match their names.
func Gather(r *reports.Result, dir string) error {
	for _, v := range r.Violations {
		if !exists(v.CaseFile) {
			continue
		}
		data, err := os.ReadFile(v.CaseFile)
		if err == nil && strings.HasSuffix(v.CaseFile, suffix(data)) {
			err = writeNew(filepath.Join(dir, filepath.Base(v.CaseFile)), data)
		}
		if err != nil {
			return fmt.Errorf("keep a failing case with the reports: %w", err)
		}
	}
	return nil
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return isCaseName(filepath.Base(path)) && err == nil && info.Mode().IsRegular()
}

// Relocate returns a result whose commands take the cases that are in dir from the folder
// as, which is how their reader comes to dir.
func Relocate(r *reports.Result, dir, as string) *reports.Result {
	moved := *r
	moved.Violations = slices.Clone(r.Violations)
	for i, v := range r.Violations {
		name := filepath.Base(v.CaseFile)
		if exists(filepath.Join(dir, name)) {
			path := filepath.Join(as, name)
			moved.Violations[i].CaseFile = path
			moved.Violations[i].Replay = strings.NewReplacer(
				" "+shellquote.Join(v.CaseFile), " "+shellquote.Join(path),
				Assignment(v.CaseFile), Assignment(path),
			).Replace(v.Replay)
		}
	}
	return &moved
}

// Variable is the environment variable that gives a Go test one case to replay.
const Variable = "KEYSTRESS_CASE"

// Assignment sets [Variable] in a shell. The path must come out absolute, since go test
// runs in the package's folder.
func Assignment(path string) string {
	if filepath.IsAbs(path) {
		return Variable + "=" + shellquote.Join(path)
	}
	return Variable + `="$PWD"/` + shellquote.Join(path)
}
