package pebble_test

import (
	"testing"

	"github.com/keystress/keystress/engines/pebble"
	"github.com/keystress/keystress/properties"
)

func TestBackend(t *testing.T) { properties.TestBackend(t, pebble.Open) }
