package settings

import (
	"context"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/subject/backend"
	"github.com/keystress/keystress/reports"
)

// A Backend is where state is kept, with the name that results and --backend know it by.
type Backend struct {
	Name string
	// Open gives a backend for the keyed runtime, unless there is an External.
	Open engines.Factory
	// External is set in the backends of package flink, and otherwise nil.
	External External
}

// An External is a system with a keyed runtime of its own.
type External interface {
	// Run is like harness.Run. The configuration has its defaults filled in.
	Run(context.Context, Config) (*reports.Result, error)
	// Start starts the system for cases to run on, with its files in dir.
	Start(ctx context.Context, dir string) (target backend.Subject, stop func(), err error)
}

// ExternalOptions are the settings that only an [External] takes.
type ExternalOptions struct {
	// FlinkCluster, if set, is the URL of the REST API of the cluster to run on.
	// Credentials in it are sent to the cluster, and left out of results and errors.
	FlinkCluster string
	// FlinkEvents, if set, is the host and port where that cluster gets its events.
	FlinkEvents string
	// FlinkJob, if set, runs in the place of a workload. flink.Job.Run sets it.
	FlinkJob *FlinkJob
}

// FlinkCredentialsVariable names the environment variable from which the command
// line takes a cluster's credentials. It holds the cluster's whole URL, so that they
// are never sent to another.
const FlinkCredentialsVariable = "KEYSTRESS_FLINK_CREDENTIALS"
