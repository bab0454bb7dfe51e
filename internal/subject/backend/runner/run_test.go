package runner_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend/runner"
)

func filledMap(pad, count int) *script.Case {
	return &script.Case{
		States: []script.State{{Name: "m", Kind: probe.MapKind, Pad: pad}},
		Steps:  []script.Step{{Op: script.Fill, Count: count}},
	}
}

func TestRestoresDoNotPileUpState(t *testing.T) {
	type table struct{ engines.Table }
	c := filledMap(0, 3)
	for range 10 {
		c.Steps = append(c.Steps, script.Step{Op: script.Restore})
	}
	var opened []weak.Pointer[table]
	mostHeld := 0
	backend := engines.WrapTables(memory.Open, func(inner engines.Table) engines.Table {
		runtime.GC()
		held := 0
		for _, earlier := range opened {
			if earlier.Value() != nil {
				held++
			}
		}
		mostHeld = max(mostHeld, held)
		wrapped := &table{inner}
		opened = append(opened, weak.Make(wrapped))
		return wrapped
	})
	outcome, err := runner.Run(t.Context(), c, runner.Options{Backend: backend})
	if err != nil || outcome.Violation != nil {
		t.Fatal(err, outcome.Violation)
	}
	if len(opened) != 11 || mostHeld > 2 {
		t.Errorf("of %d tables, %d closed ones were held at once", len(opened), mostHeld)
	}
}

func TestACaseBuiltInGoHasTheLimitsOfAFile(t *testing.T) {
	_, err := runner.Run(t.Context(), filledMap(script.MaxPad, 1100), runner.Options{Backend: memory.Open})
	if err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}

func TestTheTimelineOfALongCaseAccountsForEveryCall(t *testing.T) {
	const puts = 200_000
	c := filledMap(0, puts)
	c.Steps = append(c.Steps, script.Step{Op: script.IsEmpty, Want: "true"})
	outcome, err := runner.Run(t.Context(), c, runner.Options{Backend: memory.Open, Narrate: true})
	if err != nil || outcome.Violation == nil {
		t.Fatal(err, outcome.Violation)
	}
	calls := 0
	for _, moment := range outcome.Timeline[:len(outcome.Timeline)-1] {
		n := 1
		_, _ = fmt.Sscanf(moment.Text, "(%d more)", &n) // any other line is one call
		calls += n
	}
	if last := outcome.Timeline[len(outcome.Timeline)-2].Text; calls != puts+1 || last != "is-empty gives false" {
		t.Errorf("%d calls in %v", calls, outcome.Timeline)
	}
}

func TestAnAbridgedTimelineKeepsTheFailingKeysLines(t *testing.T) {
	c := &script.Case{States: []script.State{{Name: "s", Kind: probe.MapKind}}}
	for i := range 300 {
		step := script.Step{At: int64(i), Key: fmt.Sprint("other", i), Op: script.Put, Field: "x"}
		switch i {
		case 100:
			step.Key, step.Value = "failing", 7
		case 150:
			step.Op = script.Flush
		case 299:
			step.Key, step.Op, step.Want = "failing", script.Get, "8"
		}
		c.Steps = append(c.Steps, step)
	}
	outcome, err := runner.Run(t.Context(), c, runner.Options{Backend: memory.Open, Narrate: true})
	told := fmt.Sprint(outcome.Timeline)
	for _, want := range []string{`key "failing", map["x"], no TTL put 7`, "flush: ", "get gives 7", "more)"} {
		if !strings.Contains(told, want) || len(outcome.Timeline) > 50 {
			t.Fatalf("want a short timeline with %q, got %v and %s", want, err, told)
		}
	}
}
