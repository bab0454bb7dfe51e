package promise

import (
	"fmt"
	"strings"
)

// A Violation is a broken promise. Its texts are fit to print: whatever came
// from a user's data is already quoted.
type Violation struct {
	Promise Promise
	// Problem says in a sentence what went wrong.
	Problem string

	// Where it happened. Each is empty if it does not apply.
	Where             string // such as "event 17 at 1700 ms, subtask 2" or "step 3"
	State, Key, Field string

	Expected, Actual string
	// Detail is more lines, such as stacks.
	Detail string
}

func (v *Violation) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s", v.Promise, v.Problem)
	for _, part := range [][2]string{
		{"", v.Where}, {"state ", v.State}, {"key ", v.Key}, {"field ", v.Field}, {"expected ", v.Expected}, {"got ", v.Actual},
	} {
		if part[1] != "" {
			fmt.Fprintf(&text, "; %s%s", part[0], part[1])
		}
	}
	return text.String()
}
