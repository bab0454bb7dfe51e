// Package harness runs load from Go: it pushes events through a workload on a
// backend, checks every answer and measures. Package cli has the same as the
// command "keystress run", beside the other commands.
package harness

import (
	"context"

	"github.com/keystress/keystress/harness/internal/runner"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/reports"
)

// A Config describes a run. Workload, Backend and either Load or Trace are required.
// Most of its other fields are flags of "keystress run", which docs/run.md describes.
type Config = settings.Config

// A Backend is where state is kept. It has a Name, by which results and --backend
// know it, and a function Open. Package flink has the two that run on Flink.
type Backend = settings.Backend

// A Trace is recorded load: a function Open that gives the bytes, and the Options to read them by.
type Trace = settings.Trace

// Checkpoints say in which Dir and how often a run saves its state, and whether to Resume from it.
type Checkpoints = settings.Checkpoints

// Limits fail a run whose p99 latency is above MaxP99, whose state takes more than MaxState
// bytes, or that handles fewer than MinRate events a second. Zero sets none.
type Limits = settings.Limits

// ExternalOptions name the Flink cluster to run on. [Config] embeds them.
type ExternalOptions = settings.ExternalOptions

// Run pushes load through a workload and checks it.
//
// A broken promise is a result with the verdict Fail, and no error. If the run
// cannot be carried out or ctx is done, Run returns the error, and with it a
// result for what was done, if it had begun.
func Run(ctx context.Context, config Config) (*reports.Result, error) {
	return runner.Run(ctx, config)
}
