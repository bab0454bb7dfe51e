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
const pauseScript = `trap '' INT TERM; kill -s STOP $PPID; sleep "$0"; kill -s CONT $PPID`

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
	// On a single processor, the goroutine whose timer was the last to come due runs
	// first. The sleep below ends just before the pause does, so as a rule that is this one.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	shell := exec.Command("sh", "-c", pauseScript, fmt.Sprintf("%.3f", s.For.Seconds()))
	wake := time.Now().Add(s.For)
	err := shell.Start()
	if err == nil {
		c.record(&history.Call{Op: scenario.Pause}, func() error {
			time.Sleep(time.Until(wake))
			return nil
		})
		c.doAll(s.Inside)
		err = shell.Wait()
	}
	if err != nil {
		c.end(outcome{err: fmt.Errorf("pause the process: %w", err)})
	}
}
