package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A jvm is a child process that ends when its standard input does, and so
// never outlives this one.
type jvm struct {
	cmd *exec.Cmd
	in  io.Writer
	out io.Reader
	// wait waits for the process to end, and says why if it has failed.
	wait func() error
}

// commonOptions keep the JVM's own messages off standard output.
var commonOptions = []string{
	"-Xlog:disable", "-Xlog:all=warning:stderr", "-XX:+DisplayVMOutputToStderr",
	"-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError",
	"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
	"--enable-native-access=ALL-UNNAMED", // for RocksDB; JDK 24 announces that it will become a must
}

// start runs java in workDir, or in this process's folder if that is empty. Its own files go into dir.
func (i *Installation) start(ctx context.Context, dir, workDir string, args []string) (*jvm, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(dir, "jvm-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	files := []string{"-Djava.io.tmpdir=" + dir, "-XX:ErrorFile=" + filepath.Join(dir, "crash.log")}
	cmd := exec.CommandContext(ctx, i.java, slices.Concat(commonOptions, files, args)...)
	cmd.Dir = workDir
	cmd.Stderr = log
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start java: %w", err)
	}
	return &jvm{cmd: cmd, in: in, out: out, wait: sync.OnceValue(func() error {
		if err := cmd.Wait(); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("java ended with %w: %s", err, gist(log.Name())))
		}
		return nil
	})}, nil
}

// stop kills the JVM, and waits until it is gone.
func (j *jvm) stop() {
	_ = j.cmd.Process.Kill() // it may have ended already
	_ = j.wait()
}

// startupNotes matches what a JVM prints although nothing is wrong: recent ones warn
// of Flink's use of sun.misc.Unsafe, and all repeat the options that they find in
// the environment, where a proxy's password may be.
var startupNotes = regexp.MustCompile(`(?m)^(WARNING: |(NOTE: )?Picked up \w+: ).*$`)

// gist returns the line of a JVM's log that best says what went wrong.
func gist(path string) string {
	log, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return rootCause(startupNotes.ReplaceAllString(string(log), ""))
}

// rootCause returns the innermost cause in a Java stack trace. Of other text it
// returns the start.
func rootCause(trace string) string {
	const cause = "Caused by: "
	if at := strings.LastIndex(trace, cause); at >= 0 {
		trace = trace[at+len(cause):]
	}
	trace, _, _ = strings.Cut(trace, "\n\tat ")
	return fmt.Sprintf("%.500s", strings.Join(strings.Fields(trace), " "))
}
