package jvm

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// JDK 22 and later insist on this, and the tests may well run on an earlier one.
func TestSourcesAreInTheFolderOfTheirPackage(t *testing.T) {
	names, _ := fs.Glob(sources, backendAdapter.files[0])
	if len(names) == 0 {
		t.Fatal("there are no sources")
	}
	for _, name := range names {
		text, err := sources.ReadFile(name)
		if want := "package " + path.Base(path.Dir(name)) + ";"; err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (error %v)", name, want, err)
		}
	}
}

func TestTheHeapIsAShareOfTheAvailableMemory(t *testing.T) {
	if options := jvmOptions(Local{Backend: Heap}.generations(1 << 30)); !slices.Contains(options, "-Xmx641m") {
		t.Errorf("got %v, want a heap of five eighths of 1 GiB", options)
	}
}

func TestTheGistOfALogSkipsStartupNotes(t *testing.T) {
	const log = `NOTE: Picked up JDK_JAVA_OPTIONS: -Dhttp.proxyPassword=secret
Picked up JAVA_TOOL_OPTIONS: -Dhttp.proxyPassword=secret
WARNING: A terminally deprecated method in sun.misc.Unsafe has been called
Terminating due to java.lang.OutOfMemoryError
`
	file := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(file, []byte(log), 0o666); err != nil {
		t.Fatal(err)
	}
	if got := gist(file); got != "Terminating due to java.lang.OutOfMemoryError" {
		t.Errorf("got %q", got)
	}
}
