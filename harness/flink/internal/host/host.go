// Package host is the client of the JVM that holds a user's Flink job. That JVM runs
// what it is told to, and reports what happened. It judges nothing.
package host

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/internal/display"
)

const replyMark = "keystress-reply "

// A Host is one JVM with one job. It serves one goroutine.
type Host struct {
	java     *jvm.Host
	requests *bufio.Writer
	replies  *bufio.Reader
	notices  io.Writer
	mask     *Mask
	sessions int
	// err is set once the JVM has ended.
	err error
}

// Options are those of the JVM.
type Options struct {
	JVMArgs []string
	// Notices gets what the JVM itself prints, such as the port that a debugger is to attach to.
	Notices io.Writer
}

type request struct {
	Op          string  `json:"op"`
	Session     int     `json:"session,omitzero"`
	Load        *Load   `json:"load,omitzero"`
	Setup       *Setup  `json:"setup,omitzero"`
	Input       *Input  `json:"input,omitzero"`
	Inputs      []Input `json:"inputs,omitzero"`
	To          int64   `json:"to,omitzero"`
	Parallelism int     `json:"parallelism,omitzero"`
	Plan        *Plan   `json:"plan,omitzero"`
}

// Start starts a JVM, which runs the job's main meanwhile. [Host.Job] must be called next.
func Start(ctx context.Context, installation *jvm.Installation, load Load, options Options) (*Host, error) {
	java, err := installation.StartHost(ctx, load.Scratch, options.JVMArgs)
	if err != nil {
		return nil, err
	}
	h := &Host{
		java: java, requests: bufio.NewWriterSize(java.In, 1<<16), replies: bufio.NewReaderSize(java.Out, 1<<16),
		notices: cmp.Or(options.Notices, io.Discard), mask: NewMask(load.Args),
	}
	load.Debugging = slices.ContainsFunc(options.JVMArgs, IsDebugger)
	load.Args = append([]string{}, load.Args...)
	load.ClassPath = append([]string{}, load.ClassPath...)
	h.send(request{Op: "load", Load: &load})
	_ = h.requests.Flush() // the reply will tell
	return h, nil
}

// IsDebugger reports whether an argument of the JVM lets a debugger attach.
func IsDebugger(arg string) bool { return strings.Contains(arg, "jdwp") }

// Job waits for the job's graph.
func (h *Host) Job() (*Job, error) {
	job, err := receive[*Job](h)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for i := range job.Operators {
		op := &job.Operators[i]
		op.Unmasked, op.Name = op.Name, h.mask.Secrets(op.Name)
		for n := 2; taken[op.Name]; n++ {
			op.Name = fmt.Sprint(h.mask.Secrets(op.Unmasked), "-", n)
		}
		taken[op.Name] = true
	}
	return job, nil
}

// Stop ends the JVM.
func (h *Host) Stop() { h.java.Stop() }

// Err returns why the JVM has ended, or nil. After a hang that is a [Failure].
func (h *Host) Err() error { return h.err }

// Probe runs records through all the operators that can run.
func (h *Host) Probe(inputs []Input) (*Probe, error) {
	probe, err := ask[*Probe](h, request{Op: "probe", Inputs: append([]Input{}, inputs...)})
	if err != nil {
		return nil, err
	}
	for _, fault := range probe.Faults {
		h.mask.failure(fault.Failure)
	}
	return probe, nil
}

// send leaves an error to the Flush in receive, which a Writer keeps it for.
func (h *Host) send(r request) { _ = json.NewEncoder(h.requests).Encode(r) }

func ask[T any](h *Host, r request) (T, error) {
	h.send(r)
	return receive[T](h)
}

// receive may return both a value and a [Failure].
func receive[T any](h *Host) (T, error) {
	var reply struct {
		Value   T
		Failure *Failure
	}
	if h.err != nil {
		return reply.Value, h.err
	}
	_ = h.requests.Flush() // a JVM that has hung has left its reply before it ended
	line, err := h.nextReply()
	if err != nil {
		h.err = h.mask.Error(cmp.Or(h.java.Wait(), err))
		return reply.Value, h.err
	}
	h.err = json.Unmarshal(line, &reply)
	if h.err != nil || reply.Failure == nil {
		return reply.Value, h.err
	}
	h.mask.failure(reply.Failure)
	if reply.Failure.Stop == Hang {
		h.err = reply.Failure
	}
	return reply.Value, reply.Failure
}

func (h *Host) nextReply() ([]byte, error) {
	for {
		line, err := h.replies.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		if _, reply, found := bytes.Cut(line, []byte(replyMark)); found {
			return reply, nil
		}
		notice := h.mask.All(strings.TrimSpace(string(line)))
		_, _ = io.WriteString(h.notices, display.Printable(notice)+"\n") // it is no part of the result
	}
}
