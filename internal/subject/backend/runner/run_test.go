package runner_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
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

// A miscounting backend adds to its usage.
type miscounting struct {
	engines.Backend
	items, bytes int64
}

func (m miscounting) Usage() engines.Usage {
	usage := m.Backend.Usage()
	usage.Items += m.items
	usage.Bytes += m.bytes
	return usage
}

func TestUsageMustAgreeWithWhatIsStored(t *testing.T) {
	for want, off := range map[string]miscounting{"<nil>": {}, "items": {items: 1}, "bytes": {bytes: -1}} {
		open := func(ctx context.Context, options engines.Options) (_ engines.Backend, err error) {
			off.Backend, err = memory.Open(ctx, options)
			return off, err
		}
		outcome, err := runner.Run(t.Context(), filledMap(5, 3), runner.Options{Backend: open})
		if err != nil || !strings.Contains(fmt.Sprint(outcome.Violation), want) {
			t.Errorf("got %v, %v; want %s", outcome.Violation, err, want)
		}
	}
}

// A spy writes down, in order, the snapshots, their reading and the writes of all tables.
type spy struct {
	engines.Table
	log func(string)
}

func (s spy) Put(key, field []byte, item engines.Item) error {
	s.log("put " + string(key))
	return s.Table.Put(key, field, item)
}

func (s spy) Snapshot() (engines.Snapshot, error) {
	s.log("snapshot")
	inner, err := s.Table.Snapshot()
	return spiedSnapshot{inner, s.log}, err
}

type spiedSnapshot struct {
	engines.Snapshot
	log func(string)
}

func (s spiedSnapshot) Keys(yield func([]byte) bool) error {
	s.log("read")
	return s.Snapshot.Keys(yield)
}

func calls(t *testing.T, parallelism int, steps ...script.Step) string {
	t.Helper()
	var mu sync.Mutex
	var all []string
	log := func(call string) {
		mu.Lock()
		defer mu.Unlock()
		all = append(all, call)
	}
	backend := engines.WrapTables(memory.Open, func(table engines.Table) engines.Table { return spy{table, log} })
	c := &script.Case{
		States: []script.State{{Name: "s", Kind: probe.ValueKind}}, Steps: steps, Parallelism: parallelism,
	}
	outcome, err := runner.Run(t.Context(), c, runner.Options{Backend: backend})
	if err != nil || outcome.Violation != nil {
		t.Fatal(err, outcome.Violation)
	}
	return strings.Join(slices.Compact(all), ", ")
}

func TestASnapshotIsReadAfterTheStepsThatFollow(t *testing.T) {
	write := script.Step{Key: "a", Op: script.Set, Times: 20_000}
	checkpoint := script.Step{Op: script.Checkpoint}
	const want = "snapshot, put a, read, snapshot, put a, read"
	if got := calls(t, 1, checkpoint, write, checkpoint, write); got != want {
		t.Errorf("got %s", got)
	}
}

func TestASubtaskThatLagsIsOvertaken(t *testing.T) {
	// These keys are on different subtasks.
	slow, quick := script.Step{Key: "a", Op: script.Set}, script.Step{Key: "b", Op: script.Set, Times: 20_000}
	lag, checkpoint := script.Step{Key: "a", Op: script.Lag}, script.Step{Key: "a", Op: script.Checkpoint}
	const want = "snapshot, put b, put a, snapshot, read"
	var got string
	// A lag ends early if the machine leaves the other subtask without a CPU for too long.
	for try := 0; try < 5 && got != want; try++ {
		got = calls(t, 2, lag, slow, checkpoint, quick)
	}
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestACaseBuiltInGoHasTheLimitsOfAFile(t *testing.T) {
	_, err := runner.Run(t.Context(), filledMap(1<<20, 1100), runner.Options{Backend: memory.Open})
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
