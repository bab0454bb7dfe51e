// Package folder saves a result in a folder, in every format, and loads it again.
//
// A folder can be used again and again. It lists the files that keystress wrote,
// with their hashes, and only a file that is listed and unchanged is ever
// replaced or removed.
package folder

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/benchtext"
	"github.com/keystress/keystress/reports/internal/html"
)

// ResultFile is the name of the result's JSON form in a folder.
const ResultFile = "result.json"

const (
	listFile   = ".keystress-files"
	listHeader = "# Files that keystress wrote here, and may replace.\n"
)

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
		entries, err := fs.ReadDir(f.FS(), ".")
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
		return f.writeList(f.listed) // which shows that the folder can be written
	})
}

// Save writes a result's files, and removes those left from an earlier result.
// Failing cases stay.
func Save(dir string, r *reports.Result) error {
	files, err := render(r)
	if err != nil {
		return err
	}
	return within(dir, func(f *folder) error { return f.replaceAll(files) })
}

func render(r *reports.Result) (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, write := range renderings {
		var data bytes.Buffer
		if err := write(r, &data); err != nil {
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

// A folder keeps all access inside itself, whatever links it holds.
type folder struct {
	*os.Root
	listed []string // lines as sha256sum writes them
}

func within(dir string, work func(*folder) error) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	f := &folder{Root: root}
	if err = f.readList(); err == nil {
		err = work(f)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

func listing(name string, data []byte) string {
	return fmt.Sprintf("%x  %s", sha256.Sum256(data), name)
}

func notOurs(name string) error {
	return fmt.Errorf("keystress did not write %s, or it has been changed since; move it, or choose another folder", name)
}

// read refuses what keystress never writes, such as a link or a pipe.
func (f *folder) read(name string) ([]byte, error) {
	if info, err := f.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, notOurs(name)
	}
	return f.ReadFile(name)
}

func (f *folder) readList() error {
	data, err := f.read(listFile)
	lines, ok := strings.CutPrefix(string(data), listHeader)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !ok:
		return notOurs(listFile)
	}
	f.listed = strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' })
	return err
}

func (f *folder) writeList(lines []string) error {
	return f.write(listFile, []byte(listHeader+strings.Join(lines, "\n")+"\n"))
}

func (f *folder) mayReplace(name string) error {
	data, err := f.read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !slices.Contains(f.listed, listing(name, data)):
		return notOurs(name)
	}
	return err
}

// write never leaves half a file under its name.
func (f *folder) write(name string, data []byte) error {
	temporary := ".keystress-" + rand.Text()
	err := f.WriteFile(temporary, data, 0o666)
	if err == nil {
		err = f.Rename(temporary, name)
	}
	if err != nil {
		_ = f.Remove(temporary) // it may not be there
		return fmt.Errorf("cannot write %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func (f *folder) replaceAll(files map[string][]byte) error {
	var fresh []string
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if err := f.mayReplace(name); err != nil {
			return err
		}
		fresh = append(fresh, listing(name, files[name]))
	}
	// With both lists, the folder can be used again wherever this is cut short.
	if err := f.writeList(slices.Concat(f.listed, fresh)); err != nil {
		return err
	}
	for _, name := range names {
		if err := f.write(name, files[name]); err != nil {
			return err
		}
	}
	for _, line := range f.listed {
		if _, name, _ := strings.Cut(line, "  "); files[name] == nil && f.mayReplace(name) == nil {
			_ = f.Remove(name) // a stale file does less harm than a lost result
		}
	}
	return f.writeList(fresh)
}
