package drive

import (
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// pauseScript stops its parent for some seconds. A stopped process cannot wake
// itself, and this one outlives an interrupt to do it.
const pauseScript = `trap '' INT TERM; sleep "$1"; kill -s STOP $PPID; sleep "$2"; kill -s CONT $PPID`

// pauseDelay lets the process finish starting the script before it is stopped.
const pauseDelay = 150 * time.Millisecond

// CanPause reports whether this system can pause a process.
func CanPause() bool {
	_, err := exec.LookPath("sh")
	return err == nil && runtime.GOOS != "windows"
}

// pause stops the process as a swapped-out machine or a throttled container would,
// and then runs the step's calls before the store's goroutines have caught up.
func (c *client) pause(s scenario.Step) {
	if !c.Traits.RealClock || !CanPause() {
		c.end(outcome{err: fmt.Errorf("the case has a pause, which needs the real clock and a Unix shell")})
	}
	// When a single processor wakes, it runs the goroutine of the last timer that came
	// due, and then the others in their order. So an idle timer at the end of the pause,
	// and short sleeps here, put this goroutine ahead of the janitor as a rule.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	shell := exec.Command("sh", "-c", pauseScript, "pause", seconds(pauseDelay), seconds(s.For))
	wake := time.Now().Add(pauseDelay + s.For)
	time.AfterFunc(time.Until(wake), func() {})
	err := shell.Start()
	if err == nil {
		c.record(&history.Call{Op: scenario.Pause}, func() error {
			for time.Now().Before(wake) {
				time.Sleep(time.Millisecond)
			}
			return nil
		})
		c.doAll(s.Inside)
		err = shell.Wait()
	}
	if err != nil {
		c.end(outcome{err: fmt.Errorf("pause the process: %w", err)})
	}
}
