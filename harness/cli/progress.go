package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows a bar on standard error if that is a terminal, and returns the
// functions that move it and take it away. A total of 0 is an unknown one.
func (in *invocation) progress(unit string, total int64) (update func(done int64), finish func()) {
	file, ok := in.Err.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return nil, func() {}
	}
	if total == 0 {
		total = -1
	}
	bar := progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(file),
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
