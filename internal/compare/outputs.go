package compare

import (
	"fmt"

	"github.com/keystress/keystress/internal/figures"
)

// comparableOutputs returns the digests that two cells with the same settings
// gave for the same events, if they have any.
func comparableOutputs(a, b *figures.Cell) (first, second string, ok bool) {
	switch {
	case a.Events == b.Events && a.Digest != "" && b.Digest != "":
		return a.Digest, b.Digest, true
	case a.FixedRun != nil && b.FixedRun != nil && a.FixedRun.Events == b.FixedRun.Events:
		return a.FixedRun.Digest, b.FixedRun.Digest, true
	}
	return "", "", false
}

// outputs fails a build that gives other outputs for the same work.
func (g *gate) outputs(before, after *figures.Cell) {
	old, latest, ok := comparableOutputs(before, after)
	switch {
	case !ok && before.Events != after.Events && after.Settings["duration"] == "":
		g.doubt(fmt.Sprintf("the work differs: %s had %d events and now has %d",
			after.Name, before.Events, after.Events))
	case after.OutputsVary && before.Digest != "" && !g.rules.AcceptChangedOutputs:
		g.doubt("the outputs of " + after.Name + " now differ between repeats, and the baseline's do not; " +
			"if that is meant, give --accept-changed-outputs")
	case before.OutputsVary || after.OutputsVary:
		g.Notes = append(g.Notes, "the outputs of "+after.Name+" were not compared, since they differ between repeats: "+
			"they depend on how its subtasks interleave, or on chance")
	case !ok && !g.rules.AcceptChangedOutputs:
		g.doubt("the outputs of " + after.Name + " cannot be compared, as with --duration or the wall clock; " +
			"measure both again with bench, or give --accept-changed-outputs")
	case old != latest:
		change := figures.OutputChange{Cell: after.Name, Old: old, New: latest, Accepted: g.rules.AcceptChangedOutputs}
		g.Comparison.Outputs = append(g.Comparison.Outputs, change)
		if change.Accepted {
			g.Notes = append(g.Notes, change.String())
		} else {
			g.failures = append(g.failures, change.String())
		}
	}
}
