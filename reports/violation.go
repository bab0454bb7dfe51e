package reports

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Facts returns the members of a violation that locate it and show what is wrong.
func (v Violation) Facts() []Fact {
	var f facts
	f.add("where", v.Where)
	if v.Declared == "" {
		f.add("state", v.State)
	} else {
		f.add("state", v.Declared+", named "+v.State)
	}
	f.add("key", v.Key)
	f.add("field", v.Field)
	f.add("expected", v.Expected)
	f.add("actual", v.Actual)
	if v.Seen > 1 {
		f.add("seen", fmt.Sprintf("in %d of the cases", v.Seen))
	}
	f.add("waived", v.Waiver)
	return f
}

// Title returns the line that a violation's report starts with.
func (v Violation) Title() string {
	if v.Waiver != "" {
		return "Waived: " + v.Name()
	}
	return "Broken: " + v.Name()
}

// Cautions returns what a reader should know before they rely on the case or replay it.
func (v Violation) Cautions() (cautions []string) {
	if v.ShrinkingTimedOut {
		cautions = append(cautions, "Shrinking ran out of time, so a smaller case may break it too.")
	}
	if v.Flaky {
		cautions = append(cautions, "It depends on timing, and does not fail every time.")
	}
	switch {
	case v.Replay == "" || v.CaseFile == "" || filepath.Base(v.CaseFile) != v.CaseFile:
	case strings.Contains(v.Replay, " go test "):
		cautions = append(cautions, "To replay it, put the folder with "+v.CaseFile+" inside your module, and go there.")
	default:
		cautions = append(cautions, "To replay it, go to the folder with "+v.CaseFile+".")
	}
	return cautions
}

// Findings returns the violations in the order in which to read them: the waived ones last.
func (r *Result) Findings() []Violation {
	waived := func(v Violation) bool { return v.Waiver != "" }
	broken := func(v Violation) bool { return v.Waiver == "" }
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(r.Violations), waived), slices.DeleteFunc(slices.Clone(r.Violations), broken))
}
