package folder

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/keystress/keystress/internal/casefile"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// Load reads a result from its file, or from the folder that it was saved in. It
// keeps the profiles that are still beside it, and takes failing cases from there.
func Load(path string) (*reports.Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, ResultFile)
	}
	dir := filepath.Dir(path)
	if filepath.Base(path) == ResultFile {
		defer lockForReading(dir)()
		// A save that was killed after its commit has the rest of its files here.
		if committed := filepath.Join(dir, committedDir, ResultFile); isPlainFile(committed) {
			path = committed
		}
	}
	data, err := readResult(path)
	if err != nil {
		return nil, err
	}
	r, err := reports.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, list := range profileLists(r) {
		for i, p := range *list {
			if isProfile(p.File) {
				(*list)[i].Data = readProfile(dir, p.File)
			}
		}
		*list = slices.DeleteFunc(*list, func(p figures.Profile) bool { return len(p.Data) == 0 })
	}
	return casefile.Relocate(r, dir, dir), nil
}

// maxResult is far more than any result takes.
const maxResult = 64 << 20

func readResult(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxResult+1))
	if len(data) > maxResult {
		return nil, fmt.Errorf("%s: not a keystress result: it is past the limit of %d MiB", path, maxResult>>20)
	}
	return data, err
}

// readProfile returns nil for a file that is not there, or is not a plain one.
func readProfile(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	f := &folder{root: root}
	data, err := f.read(filepath.Join(committedDir, name))
	if err != nil {
		data, _ = f.read(name)
	}
	return data
}

// isProfile reports whether a name is one that a profile can have. A result may
// come from anywhere, and must not name other files.
var isProfile = regexp.MustCompile(
	`^([\w=%.-]+\.)?((cpu|heap|allocs|mutex|block|goroutine)\.pprof|trace\.out)$`,
).MatchString

func profileLists(r *reports.Result) (lists []*[]figures.Profile) {
	if r.Run != nil {
		lists = append(lists, &r.Profiles)
	}
	if b := r.Bench; b != nil {
		for _, cells := range [][]figures.Cell{b.Cells, b.Baseline} {
			for i := range cells {
				lists = append(lists, &cells[i].Profiles)
			}
		}
	}
	return lists
}
