package reports_test

import (
	"log"
	"os"

	"github.com/keystress/keystress/reports"
)

func Example() {
	result, err := reports.Parse([]byte(`{"format": 1, "command": "verify",
		"settings": {"backend": "bolt"}, "verdict": "pass",
		"promises": [{"name": "timers", "verdict": "pass", "hazards": [{"name": "timer-fired"}]}],
		"witnesses": {"timer-fired": 1200}}`))
	if err != nil {
		log.Fatal(err)
	}
	if err := result.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// PASS  verify on bolt
	//
	//   promises  1 held
}
