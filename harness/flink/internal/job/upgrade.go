package job

import (
	"fmt"
	"slices"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// withID returns the index of the operator that a savepoint would give an id's state to, or -1.
func (j *jar) withID(id string) int {
	return slices.IndexFunc(j.Operators, func(op host.Operator) bool { return op.ID == id })
}

// prepareBaseline lets the old version take the new one's records, and learns its states.
// A source is matched by its name, or else by its place among the sources.
func (s *Subject) prepareBaseline() error {
	theirs := s.baseline.sources()
	for i, source := range s.sample.Sources {
		if _, known := s.baseline.entries[source.Name]; !known && len(theirs) == len(s.sample.Sources) {
			s.baseline.entries[source.Name] = theirs[i].Index
		}
	}
	_, err := s.survey(s.baseline)
	return err
}

// previous returns the old version of an operator, or nil if it had no state there.
func (s *Subject) previous(c *checked) *target {
	if s.baseline == nil {
		return nil
	}
	i := s.baseline.withID(c.ID)
	if i < 0 || s.baseline.Operators[i].Role != host.Runs || len(s.baseline.states[i]) == 0 {
		return nil
	}
	return newTarget(s.baseline, i, c.madeUp)
}

// unmatchedState finds what would make Flink refuse the old version's savepoint before any record.
func (s *Subject) unmatchedState() (violations []*verdict.Violation) {
	if s.baseline == nil {
		return nil
	}
	for i, old := range s.baseline.Operators {
		if len(s.baseline.states[i]) == 0 {
			continue
		}
		v := &verdict.Violation{Promise: promise.SurvivesUpgrade}
		switch now := s.jar.withID(old.ID); {
		case now < 0:
			v.Problem = "the new version has no operator for the old one's state, so Flink refuses its savepoint"
			v.State = display.Quote(s.baseline.states[i][0].Name)
			v.Detail = lostIDAdvice(old)
		case old.MaxParallelism > 0 && s.jar.Operators[now].MaxParallelism > 0 &&
			old.MaxParallelism != s.jar.Operators[now].MaxParallelism:
			v.Problem = "the maximum parallelism has changed, so Flink refuses the old version's savepoint"
			v.Expected, v.Actual = fmt.Sprint(old.MaxParallelism), fmt.Sprint(s.jar.Operators[now].MaxParallelism)
			v.Detail = "It is the number of key groups, by which state is stored. Keep it as it was."
		default:
			continue
		}
		newTarget(s.baseline, i, false).Locate(v)
		violations = append(violations, v)
	}
	return violations
}

func lostIDAdvice(old host.Operator) string {
	const onPurpose = " If the operator was removed on purpose, restore with --allowNonRestoredState, and waive this."
	if old.UID != "" {
		return fmt.Sprintf("Give the operator its old uid, %q, again.", old.UID) + onPurpose
	}
	return fmt.Sprintf("The old operator has no uid, so its id came from the shape of the graph, which has changed. "+
		"Give the new one setUidHash(%q).", old.ID) + onPurpose
}

// sourceCautions names the sources that would lose their positions in an upgrade.
func (s *Subject) sourceCautions() (cautions []string) {
	for i := 0; s.baseline != nil && s.Operator == "" && i < len(s.baseline.Operators); i++ {
		if old := s.baseline.Operators[i]; old.Role == host.Source && s.jar.withID(old.ID) < 0 {
			cautions = append(cautions, fmt.Sprintf("the source %q has another id in the new version; "+
				"if it keeps a position, Flink will refuse the savepoint", old.Name))
		}
	}
	return cautions
}
