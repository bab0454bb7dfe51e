// Keystress pushes skewed key streams through a keyed-state runtime, and checks
// every answer while it measures. Run "keystress help" for its commands.
package main

import (
	"os"

	"github.com/keystress/keystress/engines/bolt"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/engines/pebble"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/cli"
	"github.com/keystress/keystress/harness/flink"
)

var program = cli.Program{Backends: []harness.Backend{
	{Name: "memory", Open: memory.Open},
	{Name: "pebble", Open: pebble.Open},
	{Name: "bolt", Open: bolt.Open},
	flink.Heap,
	flink.RocksDB,
}}

func main() { os.Exit(program.Main()) }
