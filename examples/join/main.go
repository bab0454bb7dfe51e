// Join is the keystress command with a job of its own: a join of orders with payments.
// Its test and its load share the job and the generator. See docs/test-an-operator.md.
package main

import (
	"os"

	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/engines/pebble"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/cli"
	"github.com/keystress/keystress/harness/workload"
)

var program = cli.Program{
	Backends:  []harness.Backend{{Name: "memory", Open: memory.Open}, {Name: "pebble", Open: pebble.Open}},
	Workloads: []workload.Workload{workload.FromJob("join", Job(), Generate)},
}

func main() { os.Exit(program.Main()) }
