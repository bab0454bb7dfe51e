package properties_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

func ExampleTestBackend() {
	// In a test file, this is func TestMyBackend.
	_ = func(t *testing.T) { properties.TestBackend(t, memory.Open) }
}

func ExampleSuite() {
	suite := properties.Suite{Target: properties.Target{Backend: memory.Open}, Seed: 1, Only: promise.Timers, Cases: 50}
	findings, err := suite.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	var result reports.Result
	suite.Judge(&result, findings)
	fmt.Println(result.Verdict, "after", findings.Cases, "cases")
	// Output: pass after 50 cases
}

func ExampleTarget_Replay() {
	cases, err := script.Read("sample.json", strings.NewReader(`{"states": {"s": {"kind": "value", "ttl": 10}}, "steps": [
		{"at": 0, "key": "a", "state": "s", "op": "set", "value": 7},
		{"at": 10, "key": "a", "state": "s", "op": "get", "want": 7}]}`))
	if err != nil {
		log.Fatal(err)
	}
	findings, err := properties.Target{Backend: memory.Open}.Replay(context.Background(), cases[0])
	if err != nil {
		log.Fatal(err)
	}
	v := findings.Failure.Violation
	fmt.Printf("%s: %s, not %s\n", v.Where, v.Actual, v.Expected)
	// Output: step 2, at 10 ms: null, not 7
}
