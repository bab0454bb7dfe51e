package bolt_test

import (
	"testing"

	"github.com/keystress/keystress/engines/bolt"
	"github.com/keystress/keystress/properties"
)

func TestBackend(t *testing.T) { properties.TestBackend(t, bolt.Open) }
