// Package jvm drives unmodified Apache Flink through a thin Java adapter,
// whose source is embedded here and compiled on first use.
//
// An [Oracle] runs cases on Flink's state backends. Flink applies its own TTL, so it is
// no engines.Backend. A [Host] holds a job, and runs parts of it. A whole [Job] runs on
// a [Cluster], which may be a [Local] one.
// docs/flink.md is the manual.
package jvm

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/scratch"
)

// An adapter is Java sources that are compiled together. It uses classes that Flink
// may change in any release but those that it is written for.
type adapter struct {
	files    []string // each a pattern
	versions []string // each a release, or the start of some
	needs    string
}

const backendVersion = "2.2"

var (
	backendAdapter = adapter{[]string{"java/keystress/*.java"}, []string{backendVersion + "."}, backendVersion}
	hostAdapter    = adapter{
		[]string{"java/keystress/host/*.java", "java/keystress/load/*.java", "java/keystress/Lifeline.java"},
		[]string{"1.20.", "2."}, "1.20 or 2.x",
	}
)

// A StateBackend is one of Flink's.
type StateBackend string

// The state backends.
const (
	Heap    StateBackend = "heap"
	RocksDB StateBackend = "rocksdb"
)

// ErrNotInstalled is wrapped by the error for a missing Flink or JDK.
var ErrNotInstalled = errors.New("this needs Apache Flink and a JDK, 17 or later")

const howToInstall = `run "make flink" in keystress's source, or unpack Flink from flink.apache.org, ` +
	`and set FLINK_HOME to the folder that holds lib/`

// The folder is named after the package: since JDK 22, java refuses to launch a
// source file from any other.
//
//go:embed java/keystress/*.java java/keystress/host/*.java java/keystress/load/*.java
var sources embed.FS

// An Installation is Flink, a JDK, and the adapter compiled for them.
type Installation struct {
	// Version is Flink's, such as 2.2.0.
	Version string
	// Adapter is the path of its jar.
	Adapter string
	java    string
	sources []string
	// libraries is a class path with Flink's jars.
	libraries string
}

// Find finds Flink through FLINK_HOME and the JDK on PATH. It compiles the
// adapter into the user's cache folder, unless it is there already.
func Find(ctx context.Context) (*Installation, error) { return backendAdapter.find(ctx) }

// FindHost is [Find] for the adapter that hosts a user's job.
func FindHost(ctx context.Context) (*Installation, error) { return hostAdapter.find(ctx) }

func (a adapter) find(ctx context.Context) (*Installation, error) {
	dist, err := a.findDist(os.Getenv("FLINK_HOME"))
	if err != nil {
		return nil, fmt.Errorf("%w, but %w; %s", ErrNotInstalled, err, howToInstall)
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return nil, fmt.Errorf("%w, but there is no java on PATH; "+
			"install one, such as Debian's openjdk-17-jdk-headless", ErrNotInstalled)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a folder for the Flink adapter: %w", err)
	}
	i := &Installation{Version: versionOf(dist), java: java, libraries: filepath.Join(filepath.Dir(dist), "*")}
	for _, pattern := range a.files {
		names, _ := fs.Glob(sources, pattern) // the pattern is well formed
		i.sources = append(i.sources, names...)
	}
	i.Adapter = filepath.Join(cache, "keystress", "flink-adapter-"+i.fingerprint()+".jar")
	if _, err := os.Stat(i.Adapter); err == nil {
		return i, nil
	}
	if err := i.compile(ctx); err != nil {
		return nil, fmt.Errorf("compile the Flink adapter, which needs a JDK, 17 or later: %w", err)
	}
	return i, nil
}

// findDist returns the absolute path of Flink's main jar.
func (a adapter) findDist(home string) (string, error) {
	if home == "" {
		return "", errors.New("FLINK_HOME is not set")
	}
	lib := filepath.Join(home, "lib")
	jars, _ := fs.Glob(os.DirFS(lib), "flink-dist*.jar") // the pattern is well formed
	switch {
	case len(jars) == 0:
		return "", fmt.Errorf("%s has no flink-dist jar", lib)
	case !slices.ContainsFunc(a.versions, func(v string) bool { return strings.HasPrefix(versionOf(jars[0]), v) }):
		return "", fmt.Errorf("%s has %s, and not Flink %s", lib, jars[0], a.needs)
	}
	return filepath.Abs(filepath.Join(lib, jars[0]))
}

func versionOf(dist string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(dist), "flink-dist-"), ".jar")
}

// fingerprint changes with anything that the compiled adapter depends on.
func (i *Installation) fingerprint() string {
	hash := sha256.New()
	hash.Write([]byte(i.Version))
	for _, name := range i.sources {
		text, _ := sources.ReadFile(name) // it is embedded
		hash.Write(text)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// compile builds the jar aside and renames it, so that others who compile at the
// same time never see half of one.
func (i *Installation) compile(ctx context.Context) error {
	aside, err := scratch.Make(filepath.Dir(i.Adapter))
	if err != nil {
		return err
	}
	defer aside.Close()
	jar := filepath.Join(aside.Path, "adapter.jar")
	if err := i.Compile(ctx, sources, i.sources, jar); err != nil {
		return err
	}
	return os.Rename(jar, i.Adapter)
}

// Compile builds a jar from some Java files against Flink's own jars. It works in
// a new folder beside the jar.
func (i *Installation) Compile(ctx context.Context, tree fs.FS, files []string, jar string) error {
	dir, err := os.MkdirTemp(filepath.Dir(jar), "javac-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.CopyFS(filepath.Join(dir, "host"), sources), os.CopyFS(filepath.Join(dir, "src"), tree))
	if err != nil {
		return err
	}
	// Unlike the javac command, the compiler's class does not expand a * in a class path.
	jars, err := fs.Glob(os.DirFS(filepath.Dir(i.libraries)), "*.jar")
	if err != nil {
		return err
	}
	for n, jar := range jars {
		jars[n] = filepath.Join(filepath.Dir(i.libraries), jar)
	}
	args := []string{
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "host/java/keystress/Lifeline.java", "com.sun.tools.javac.Main",
		"--release", "17", "-proc:none", "-nowarn", "-d", "classes", "-cp", classPath(jars...),
	}
	for _, file := range files {
		args = append(args, filepath.Join("src", file))
	}
	compiler, err := i.start(ctx, dir, dir, args)
	if err != nil {
		return err
	}
	if err := compiler.wait(); err != nil {
		return err
	}
	file, err := os.OpenFile(jar, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(writeJar(file, os.DirFS(filepath.Join(dir, "classes"))), file.Close())
}

func classPath(parts ...string) string { return strings.Join(parts, string(os.PathListSeparator)) }

func writeJar(w io.Writer, classes fs.FS) error {
	jar := zip.NewWriter(w)
	return errors.Join(jar.AddFS(classes), jar.Close())
}
