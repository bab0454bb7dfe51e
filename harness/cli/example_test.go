package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/cli"
)

// A real program ends with os.Exit(program.Main()) instead.
func ExampleProgram() {
	program := cli.Program{Backends: []harness.Backend{{Name: "mine", Open: memory.Open}}}
	args := strings.Fields("run --workload count --parallelism 1 --input - --separator : --key 1 --value 2 --print")
	streams := cli.Streams{In: strings.NewReader("apple:5\npear:3\napple:2\n"), Out: os.Stdout, Err: io.Discard}
	fmt.Println("status", program.Run(context.Background(), args, streams))
	// Output:
	// apple:5
	// pear:3
	// apple:7
	// status 0
}
