// Package folder saves a result in a folder, in every format, and loads it again.
//
// A folder can be used again and again. It lists the files that keystress wrote,
// with their hashes, and only a file that is listed and unchanged is ever
// replaced or removed.
//
// A save that fails leaves the earlier result as it was. Processes that share a
// folder wait for each other, and none ever leaves files of two results side by side.
package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"

	"github.com/keystress/keystress/internal/benchtext"
	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/internal/html"
)

// ResultFile is the name of the result's JSON form in a folder.
const ResultFile = "result.json"

// renderings are a result's files. One that comes out empty is left out.
var renderings = map[string]func(*reports.Result, io.Writer) error{
	ResultFile:    (*reports.Result).WriteJSON,
	"junit.xml":   (*reports.Result).WriteJUnit,
	"summary.md":  (*reports.Result).WriteMarkdown,
	"report.html": func(r *reports.Result, w io.Writer) error { return html.Write(w, r) },
	"bench.txt":   func(r *reports.Result, w io.Writer) error { return benchtext.Write(w, r) },
}

// Prepare creates a folder if need be, and returns the error that [Save] would,
// so that no work is done in vain. Profiled says whether there will be profiles.
func Prepare(dir string, profiled bool) error {
	return within(dir, func(f *folder) error {
		entries, err := fs.ReadDir(f.root.FS(), ".")
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); renderings[name] != nil || profiled && isProfile(name) {
				if err := f.mayReplace(name); err != nil {
					return err
				}
			}
		}
		// Staging an empty result shows that the folder can be written.
		err = f.stage(nil)
		return errors.Join(err, f.discardStaged())
	})
}

// Save writes a result's files, and removes those left from an earlier result.
// Failing cases stay.
func Save(dir string, r *reports.Result) error {
	return within(dir, func(f *folder) error { return f.save(dir, r) })
}

// SaveIfAbsent is like [Save], but leaves a folder that has a result as it is.
// It reports whether it saved.
func SaveIfAbsent(dir string, r *reports.Result) (saved bool, err error) {
	err = within(dir, func(f *folder) error {
		if _, err := f.root.Lstat(ResultFile); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		saved = true
		return f.save(dir, r)
	})
	return saved && err == nil, err
}

func (f *folder) save(dir string, r *reports.Result) error {
	files, err := render(r, casefile.Relocate(r, dir, "."))
	if err != nil {
		return err
	}
	return f.replaceAll(files)
}

// render makes the reports of portable, whose commands work wherever the folder is taken.
// The JSON keeps the paths that the scripts beside the command know.
func render(r, portable *reports.Result) (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, write := range renderings {
		source := portable
		if name == ResultFile {
			source = r
		}
		var data bytes.Buffer
		if err := write(source, &data); err != nil {
			return nil, fmt.Errorf("render %s: %w", name, err)
		}
		files[name] = data.Bytes()
	}
	for _, list := range profileLists(r) {
		for _, p := range *list {
			files[p.File] = p.Data
		}
	}
	maps.DeleteFunc(files, func(_ string, data []byte) bool { return len(data) == 0 })
	return files, nil
}
