package verdict

import (
	"fmt"
	"strings"

	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Violation is a broken promise, as an error. Its texts are fit to print:
// whatever came from a user's data is already quoted.
type Violation struct {
	Promise promise.Promise
	// Situation, if set, tells apart the ways of breaking one promise, so that a
	// known bug does not hide a new one.
	Situation string
	// Problem says in a sentence what went wrong.
	Problem string

	// Where it happened. Each is empty if it does not apply.
	Where             string // such as "event 17 at 1700 ms, subtask 2" or "step 3"
	State, Key, Field string
	// Declared is the state's kind and TTL.
	Declared string

	Expected, Actual string
	// Detail is more lines, such as stacks.
	Detail   string
	Timeline []reports.Moment
	// Setup has the states and the settings of the timeline's case, a line for each.
	Setup []string
	// History is as in [reports.Violation].
	History bool
}

// Name is that by which the violation is reported and waived.
func (v *Violation) Name() string {
	if v.Situation == "" {
		return string(v.Promise)
	}
	return string(v.Promise) + "/" + v.Situation
}

func (v *Violation) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s", v.Name(), v.Problem)
	for _, part := range []struct{ label, value string }{
		{"", v.Where}, {"state ", v.State}, {"key ", v.Key}, {"field ", v.Field},
		{"expected ", v.Expected}, {"got ", v.Actual},
	} {
		if part.value != "" {
			fmt.Fprintf(&text, "; %s%s", part.label, part.value)
		}
	}
	return text.String()
}

// Report returns the violation as a result holds it.
func (v *Violation) Report() reports.Violation {
	return reports.Violation{
		Promise: string(v.Promise), Situation: v.Situation, Problem: v.Problem,
		Where: v.Where, State: v.State, Declared: v.Declared, Key: v.Key, Field: v.Field,
		Expected: v.Expected, Actual: v.Actual, Detail: v.Detail, Timeline: v.Timeline, Setup: v.Setup,
		History: v.History,
	}
}
