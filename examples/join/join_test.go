package main

import (
	"strings"
	"testing"

	"github.com/keystress/keystress/harness/cli"
	"github.com/keystress/keystress/internal/watch"
	"github.com/keystress/keystress/properties"
)

func TestJoin(t *testing.T) {
	if testing.Short() || watch.RaceDetector {
		t.Skip("it takes some seconds, and ten times as long with the race detector")
	}
	properties.TestOperator(t, Job(), properties.OperatorInput[Record]{Generate: Generate})
}

func TestJoinUnderLoad(t *testing.T) {
	var out strings.Builder
	status := program.Run(t.Context(), strings.Fields("run --events 20k"), cli.Streams{Out: &out, Err: &out})
	if status != 0 || !strings.Contains(out.String(), "run of join") || !strings.Contains(out.String(), "levels off") {
		t.Errorf("status %d:\n%s", status, &out)
	}
}
