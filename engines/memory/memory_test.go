package memory_test

import (
	"testing"

	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/properties"
)

func TestBackend(t *testing.T) { properties.TestBackend(t, memory.Open) }
