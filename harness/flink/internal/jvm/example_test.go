package jvm_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/internal/script"
)

// This needs Flink, so go test only compiles it.
func ExampleOracle() {
	ctx := context.Background()
	cases, err := script.ReadFile("case.json")
	if err != nil {
		log.Fatal(err)
	}
	installation, err := jvm.Find(ctx)
	if err != nil {
		log.Fatal(err)
	}
	oracle, err := installation.StartOracle(ctx, jvm.Heap, os.TempDir())
	if err != nil {
		log.Fatal(err)
	}
	defer oracle.Stop()
	c := cases[0]
	fmt.Println(oracle.Run(ctx, c, func(record script.Record, call script.Caller) error {
		return record.Execute(c, call, nil)
	}))
}
