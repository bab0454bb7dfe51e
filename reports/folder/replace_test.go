package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// named returns a result whose every file holds its name.
func named(name string, profiles ...string) *reports.Result {
	r := &reports.Result{Format: 1, Command: "run", Verdict: reports.Pass, Reason: name, Run: &reports.Run{}}
	for _, file := range profiles {
		r.Profiles = append(r.Profiles, figures.Profile{File: file, Data: []byte(name)})
	}
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contents returns what a folder holds, with "" for a folder in it.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	all := map[string]string{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		all[entry.Name()] = string(data)
	}
	return all
}

// usedFolder has a result, and a file of the user's.
func usedFolder(t *testing.T, r *reports.Result) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o666))
	check(t, Save(dir, r))
	return dir
}

var errInjected = errors.New("injected failure")

// A failingDisk fails one change, or as if killed, every change from that one on.
type failingDisk struct {
	fileSystem
	changesLeft int
	killed      bool
}

func (d *failingDisk) change(do func() error) error {
	d.changesLeft--
	if d.changesLeft == -1 || d.changesLeft < 0 && d.killed {
		return errInjected
	}
	return do()
}

func (d *failingDisk) OpenFile(name string, flag int, perm fs.FileMode) (file *os.File, err error) {
	err = d.change(func() error {
		file, err = d.fileSystem.OpenFile(name, flag, perm)
		return err
	})
	return file, err
}

func (d *failingDisk) Rename(from, to string) error {
	return d.change(func() error { return d.fileSystem.Rename(from, to) })
}

func (d *failingDisk) Remove(name string) error {
	return d.change(func() error { return d.fileSystem.Remove(name) })
}

func (d *failingDisk) RemoveAll(name string) error {
	return d.change(func() error { return d.fileSystem.RemoveAll(name) })
}

func TestSaveCutShortAtAnyStepLeavesOneResult(t *testing.T) {
	older := named("earlier", "cpu.pprof", "heap.pprof")
	newer := named("later", "cpu.pprof", "trace.out")
	whole := map[string]map[string]string{
		"earlier": contents(t, usedFolder(t, older)),
		"later":   contents(t, usedFolder(t, newer)),
	}
	for _, killed := range []bool{false, true} {
		outcomes := map[string]int{}
		for step := 0; ; step++ {
			dir := usedFolder(t, older)
			err := within(dir, func(f *folder) error {
				f.root = &failingDisk{fileSystem: f.root, changesLeft: step, killed: killed}
				return f.save(dir, newer)
			})
			if err == nil {
				break
			}
			when := fmt.Sprintf("step %d, killed %t", step, killed)
			left := contents(t, dir)
			inSight := whole["earlier"]
			if left[ResultFile] != inSight[ResultFile] {
				inSight = whole["later"]
			}
			for name, data := range left {
				if !strings.HasPrefix(name, ".") && data != inSight[name] || left[ResultFile] == "" {
					t.Errorf("%s: %s does not belong to the result beside it", when, name)
				}
			}
			loaded, err := Load(dir)
			check(t, err)
			checkWhole(t, loaded, 2)
			outcomes[loaded.Reason]++
			if !killed && loaded.Reason == "earlier" && !maps.Equal(left, whole["earlier"]) {
				t.Errorf("%s: a failed save changed the folder", when)
			}
			check(t, Prepare(dir, true))
			if !maps.Equal(contents(t, dir), whole[loaded.Reason]) {
				t.Errorf("%s: the next command does not find the %s result whole", when, loaded.Reason)
			}
		}
		if outcomes["earlier"] == 0 || outcomes["later"] == 0 {
			t.Errorf("the failures did not fall on both sides of the commit: %v", outcomes)
		}
	}
}

func checkWhole(t *testing.T, r *reports.Result, profiles int) {
	t.Helper()
	if len(r.Profiles) != profiles {
		t.Errorf("the result %q has %d profiles, want %d", r.Reason, len(r.Profiles), profiles)
	}
	for _, p := range r.Profiles {
		if string(p.Data) != r.Reason {
			t.Errorf("the result %q has the %s of %q", r.Reason, p.File, p.Data)
		}
	}
}

func TestSavesAtOnceTakeTurns(t *testing.T) {
	dir := usedFolder(t, named("first", "cpu.pprof"))
	var savers sync.WaitGroup
	for saver := range 4 {
		savers.Go(func() {
			for round := range 10 {
				r := named(fmt.Sprint(saver, "-", round), "cpu.pprof")
				err := errors.Join(Prepare(dir, true), Save(dir, r))
				loaded, loadErr := Load(dir)
				if err != nil || loadErr != nil {
					t.Error(err, loadErr)
					return
				}
				checkWhole(t, loaded, 1)
			}
		})
	}
	savers.Wait()
	last, err := Load(dir)
	check(t, err)
	if !maps.Equal(contents(t, dir), contents(t, usedFolder(t, named(last.Reason, "cpu.pprof")))) {
		t.Error("the folder does not hold the last result alone")
	}
}

// The folder in testdata was written by the first release: never change it.
func TestFolderOfFirstReleaseIsAccepted(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/format1/folder")))
	r, err := Load(dir)
	if err != nil || r.Events != 200 {
		t.Fatalf("got %+v, %v; want a run of 200 events", r, err)
	}
	check(t, Prepare(dir, true))
	check(t, Save(dir, named("later")))
	if !strings.Contains(contents(t, dir)["summary.md"], "later") {
		t.Error("the earlier result was not replaced")
	}
}
