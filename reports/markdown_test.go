package reports_test

import (
	"strings"
	"testing"

	"github.com/keystress/keystress/reports"
)

func TestASummaryStartsWithTheWholeFailure(t *testing.T) {
	r := &reports.Result{
		Command: "verify", Verdict: reports.Fail, Notes: []string{"a note"},
		Violations: []reports.Violation{
			{Promise: "no-leak", Waiver: "no-leak: known"},
			{
				Promise: "isolation", Situation: "get", Key: `"a  b"`, Detail: "Likely cause: a field.\n\nmain.go:7",
				Setup: []string{"parallelism 2"}, Timeline: []reports.Moment{{Text: "set 1"}}, ShrinkingTimedOut: true,
			},
		},
	}
	var summary strings.Builder
	if err := r.WriteMarkdown(&summary); err != nil {
		t.Fatal(err)
	}
	rest := summary.String()
	for _, want := range []string{
		"Broken: isolation/get", `"a&nbsp;&nbsp;b"`, "Likely cause", "<pre>main.go:7", "with parallelism 2", "set 1",
		"ran out of time", "Waived: no-leak", "a note",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of place in:\n%s", want, &summary)
		}
	}
}
