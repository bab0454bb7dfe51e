package harness

import (
	"context"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/reports"
)

// A Backend is where state is kept, with the name that results and --backend know it by.
type Backend struct {
	Name string
	// Open gives a backend for the keyed runtime, unless there is an External.
	Open     engines.Factory
	External External
}

// An External is a system with a keyed runtime of its own.
type External interface {
	// Run is like the package's [Run]. The configuration has its defaults filled in.
	Run(context.Context, Config) (*reports.Result, error)
}

// ExternalOptions are the settings that only an [External] takes.
type ExternalOptions struct{}

func (ExternalOptions) addFlags(*Flags) {}
