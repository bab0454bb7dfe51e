package promise_test

import (
	"fmt"

	"github.com/keystress/keystress/properties/promise"
)

func ExamplePromise_Hazards() {
	for _, h := range promise.CleanupComplete.Hazards() {
		fmt.Printf("%s: %s\n", h, h.Meaning())
	}
	// Output:
	// item-swept: cleanup deleted an item
	// drained: the clock was moved past every TTL, and the tables were audited
}
