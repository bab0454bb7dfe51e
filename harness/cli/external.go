package cli

import "github.com/keystress/keystress/harness"

// externalFlags are those that only a backend with its own runtime takes.
type externalFlags struct{}

func (externalFlags) apply(*harness.Config) {}
