package main

import (
	"context"
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/properties"
)

func TestBadger(t *testing.T) {
	properties.TestBackend(t, func(ctx context.Context, resources engines.Options) (engines.Backend, error) {
		// Each case opens a store. A small one opens quickly, and spills to tables sooner.
		if resources.Memory == 0 {
			resources.Memory = 8 << 20
		}
		return open(ctx, resources)
	})
}
