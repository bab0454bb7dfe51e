package runner

import (
	"io"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/launch"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/checkpointfile"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/reports"
)

// Hooks follow a run and may interfere with it, as a crash test does. They are not
// called in the passes that rebuild the model or reduce a failure.
type Hooks interface {
	// BeforeRead is told the position before each read of the input.
	BeforeRead(position int64)
	// Tap returns the checker's Tap, or nil, which costs the checker nothing.
	Tap() func(check.Record, *probe.Access)
	// Observer returns the function to tell of each record and output, or nil.
	Observer() func(launch.Step)
	// WrapDisk returns the disk to write checkpoints to.
	WrapDisk(checkpointfile.Disk) checkpointfile.Disk
	// WrapRestore returns the reader to restore from, given that of a checkpoint of some size.
	WrapRestore(checkpoint io.Reader, size int64) io.Reader
	// Saved and Restored are told of each checkpoint.
	Saved(keyed.CheckpointStats)
	Restored(*reports.Restore)
}

// NoHooks do nothing. Hooks that need only some of the methods embed them.
type NoHooks struct{}

// BeforeRead implements [Hooks].
func (NoHooks) BeforeRead(int64) {}

// Tap implements [Hooks].
func (NoHooks) Tap() func(check.Record, *probe.Access) { return nil }

// Observer implements [Hooks].
func (NoHooks) Observer() func(launch.Step) { return nil }

// WrapDisk implements [Hooks].
func (NoHooks) WrapDisk(d checkpointfile.Disk) checkpointfile.Disk { return d }

// WrapRestore implements [Hooks].
func (NoHooks) WrapRestore(r io.Reader, _ int64) io.Reader { return r }

// Saved implements [Hooks].
func (NoHooks) Saved(keyed.CheckpointStats) {}

// Restored implements [Hooks].
func (NoHooks) Restored(*reports.Restore) {}
