// Badger is the whole keystress command, with the Badger key-value store as its
// backend and a workload of its own. See docs/test-a-backend.md.
package main

import (
	"os"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/cli"
	"github.com/keystress/keystress/harness/workload"
)

var program = cli.Program{
	Backends:  []harness.Backend{{Name: "badger", Open: open}},
	Workloads: []workload.Workload{peaks},
}

func main() { os.Exit(program.Main()) }
