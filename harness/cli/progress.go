package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows a bar on standard error if that is a terminal, and returns the
// functions that move it and take it away. A total of 0 is an unknown one.
func (in *invocation) progress(unit string, total int64) (update func(done int64), finish func()) {
	if !isTerminal(in.Err) {
		return nil, func() {}
	}
	if total == 0 {
		total = -1
	}
	bar := progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(in.Err),
		progressbar.OptionSetDescription(unit),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), // or it would start a goroutine
		progressbar.OptionClearOnFinish(),
	)
	// A terminal that has gone away is no reason to stop the command.
	return func(done int64) { _ = bar.Set64(done) }, func() { _ = bar.Clear() }
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// logProgress returns a function that writes a line to standard error every few
// seconds, for a log that would otherwise stay silent for long.
func (in *invocation) logProgress(unit string) (update func(done int64)) {
	const interval = 10 * time.Second
	var last time.Time
	return func(done int64) {
		if last.IsZero() {
			last = time.Now()
		} else if time.Since(last) >= interval {
			last = time.Now()
			fmt.Fprintln(in.Err, done, unit, "so far")
		}
	}
}
