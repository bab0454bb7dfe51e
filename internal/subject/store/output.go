package store

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/keystress/keystress/internal/child"
	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

var (
	raceReport = regexp.MustCompile(`(?s)WARNING: DATA RACE\n(.*?)\n(?:\nGoroutine |==================)`)
	// crashReport matches the message, and the stack of the goroutine at fault.
	crashReport = regexp.MustCompile(`(?ms)^((?:panic|fatal error): [^\n]*).*?^(goroutine \d+ .*?)(?:\n\n|\z)`)
	// harnessFrames are of no interest in the stacks of a race.
	harnessFrames = regexp.MustCompile(`(?m)^ +(?:\S+/store/drive\.|sync\.\(\*WaitGroup\)).*\n.*\n?`)
)

// output is the end of what a child printed, and its first report of a race.
type output struct {
	child.Output
	race string
}

func newOutput() *output {
	o := new(output)
	o.Dropping = o.findRace
	return o
}

func (o *output) findRace(text []byte) {
	if match := raceReport.FindSubmatch(text); o.race == "" && match != nil {
		o.race = strings.TrimSpace(harnessFrames.ReplaceAllString(string(match[1]), ""))
	}
}

func (o *output) races() []*verdict.Violation {
	o.findRace(o.Bytes())
	if o.race == "" {
		return nil
	}
	return []*verdict.Violation{{
		Promise: promise.NoRace, Situation: "detector", Problem: "the race detector found a data race", Detail: o.race,
	}}
}

// death explains a child that ended while it ran the store.
func (o *output) death(state *os.ProcessState) (drive.Result, error) {
	cause, stack := state.String(), o.Last()
	if match := crashReport.FindSubmatch(o.Bytes()); match != nil {
		cause, stack = string(match[1]), string(match[2])
	}
	switch {
	case strings.Contains(cause, "synctest"):
		return drive.Result{}, fmt.Errorf("the store cannot run on the fake clock, since it shares a channel, a timer "+
			"or a WaitGroup with a goroutine that was started before it was opened; %s: %s\n%s",
			drive.UseRealClock, cause, stack)
	case strings.HasPrefix(cause, "signal: killed"), strings.HasPrefix(cause, "signal: interrupt"),
		strings.HasPrefix(cause, "signal: terminated"), strings.HasPrefix(cause, "panic: test timed out"):
		return drive.Result{}, fmt.Errorf("the store's process was ended from outside: %s", cause)
	}
	return drive.Result{Violations: []*verdict.Violation{{
		Promise: promise.NoPanic, Situation: "process", Problem: "the process died: " + cause, Detail: stack,
	}}}, nil
}
