package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/keystress/keystress/internal/campaign/gotest"
	"github.com/keystress/keystress/internal/child"
	"github.com/keystress/keystress/internal/subject/store/drive"
)

// A message is from a child. The first, which is empty, shows that the child has
// come as far as the store. The second has the result or the error.
type message struct {
	Result drive.Result
	Error  string
}

// A TestCall is the call, in a test binary, that checks one store.
type TestCall gotest.TestCall

// Serve is the child's half of Execute. It reports false, having done nothing,
// if the case is for another call. Otherwise the process must end soon after.
func (t TestCall) Serve(ctx context.Context, config drive.Config) (bool, error) {
	if !gotest.TestCall(t).Wanted() {
		return false, nil
	}
	var task drive.Task
	parent, err := child.Connect[message](&task)
	if err != nil {
		return true, err
	}
	// The folder's name tells the adapter which keys are the case's.
	dir := filepath.Join(parent.Dir, cmp.Or(task.Prefix, "store"))
	if err := errors.Join(os.Mkdir(dir, 0o700), parent.Send(message{})); err != nil {
		return true, err
	}
	// More threads than cores make the system interrupt calls halfway.
	// With dozens of processes side by side, it does that anyway.
	if task.Prefix == "" {
		runtime.GOMAXPROCS(max(4, runtime.GOMAXPROCS(0)))
	}
	result, err := drive.Run(ctx, config, task, dir)
	reply := message{Result: result}
	if err != nil {
		reply.Error = err.Error()
	}
	return true, parent.Send(reply)
}

// Execute runs a task in a new process of this test binary, and waits for it to end.
func (t TestCall) Execute(ctx context.Context, task drive.Task) (drive.Result, error) {
	command, err := gotest.TestCall(t).Command()
	if err != nil {
		return drive.Result{}, err
	}
	printed := newOutput()
	command.Stdout, command.Stderr = printed, printed
	if task.Prefix != "" {
		// Out of reach of the terminal's Ctrl-C, the child goes on to remove its keys.
		command.Grace = time.Second
	}
	exit, err := child.Run[message](ctx, command, task)
	if err != nil {
		return drive.Result{}, err
	}
	result, err := outcome(exit, printed)
	result.Violations = append(result.Violations, printed.races()...)
	return result, err
}

// outcome returns a child's reply, or works out why there is none. The exit status
// is no verdict: a race, for one, fails the child's test.
func outcome(exit child.Exit[message], printed *output) (drive.Result, error) {
	switch len(exit.Messages) {
	case 0:
		return drive.Result{}, fmt.Errorf("run again, the test ended (%v) before it came to the store; "+
			"it must take the same path, under the same name, every time:\n%s", exit.State, printed.Last())
	case 1:
		return printed.death(exit.State)
	}
	reply := exit.Messages[1]
	if reply.Error != "" {
		return reply.Result, errors.New(reply.Error)
	}
	return reply.Result, nil
}
