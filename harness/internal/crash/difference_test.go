package crash_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/cli"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/reports"
)

type visit struct{ User string }

// A counter keeps each key's count in state and, wrongly, in a field too.
type counter struct {
	// handle is given the count from each.
	handle  func(o *counter, c *keyed.Context[string, int], inState, inField int) error
	inState *keyed.Value[int]
	inField map[string]int
	copied  *keyed.Value[int]
	timers  *keyed.Timers
}

func (o *counter) Open(sub *keyed.Subtask) error {
	o.inField = map[string]int{}
	o.inState = keyed.NewValue(sub, "count", keyed.Int(), keyed.Forever)
	o.copied = keyed.NewValue(sub, "copy", keyed.Int(), keyed.Forever)
	o.timers = keyed.NewTimers(sub, func(c *keyed.Context[string, int], _ int64) error {
		if o.inField[c.Key()] > 0 {
			c.Emit(1)
		}
		return nil
	})
	return nil
}

func (o *counter) Process(c *keyed.Context[string, int], _ visit) error {
	count, _, err := o.inState.Get()
	o.inField[c.Key()]++
	return cmp.Or(err, o.inState.Set(count+1), o.handle(o, c, count+1, o.inField[c.Key()]))
}

func counting(name string, handle func(*counter, *keyed.Context[string, int], int, int) error) workload.Workload {
	return workload.FromJob(name, keyed.Job[visit, string, int]{
		KeyBy:    keyed.ByString(func(v visit) string { return v.User }),
		Operator: func() keyed.Operator[visit, string, int] { return &counter{handle: handle} },
	}, func(*rand.Rand, int) visit { return visit{"ann"} })
}

const events = 3000

var program = cli.Program{
	Backends: []harness.Backend{{Name: "memory", Open: memory.Open}},
	Workloads: []workload.Workload{
		counting("right", func(_ *counter, c *keyed.Context[string, int], inState, _ int) error {
			c.Emit(inState)
			return nil
		}),
		counting("emits", func(_ *counter, c *keyed.Context[string, int], _, inField int) error {
			c.Emit(inField)
			return nil
		}),
		counting("stores-and-emits", func(o *counter, c *keyed.Context[string, int], _, inField int) error {
			c.Emit(inField)
			return o.copied.Set(inField)
		}),
		counting("timer", func(o *counter, c *keyed.Context[string, int], _, _ int) error {
			return o.timers.Set(c.Now() + 10)
		}),
		counting("stores-at-the-end", func(o *counter, c *keyed.Context[string, int], _, inField int) error {
			if c.Position() < events-1 {
				return nil
			}
			return o.copied.Set(inField)
		}),
	},
}

// TestMain lets the test binary stand for the program in child processes.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "crash-child") {
		os.Exit(program.Main())
	}
	os.Exit(m.Run())
}

func crash(t *testing.T, flags string, want reports.Verdict) *reports.Result {
	t.Helper()
	var out bytes.Buffer
	args := fmt.Sprintf("crash --json --kills 1 --events %d --dist uniform --keys 20 %s", events, flags)
	program.Run(t.Context(), strings.Fields(args), cli.Streams{Out: &out, Err: t.Output()})
	result, err := reports.Parse(out.Bytes())
	if err != nil || result.Verdict != want {
		t.Fatalf("%s: got %v and %s, want %s", args, err, &out, want)
	}
	return result
}

func TestARightJobIsTheDefaultAndPasses(t *testing.T) {
	if got := crash(t, "", reports.Pass).Settings["workload"]; got != "right" {
		t.Errorf("the workload was %q", got)
	}
}

func TestTheFirstOutputThatDiffersIsNamed(t *testing.T) {
	for _, name := range []string{"emits", "stores-and-emits"} {
		result := crash(t, "--workload "+name, reports.Fail)
		v := result.Violations[0]
		// The first record after a restore is the first to find its field empty.
		restoredThere := slices.ContainsFunc(result.Crash.Attempts, func(a reports.Attempt) bool {
			return a.Restore != nil && v.Where == fmt.Sprint("record ", a.Restore.Position)
		})
		if !restoredThere || v.Actual != "1" || !v.History {
			t.Fatalf("%s: got %+v", name, v)
		}
		end := v.Timeline[len(v.Timeline)-4:]
		if !strings.Contains(end[0].Text, "restored") || !strings.Contains(end[1].Text, "User:"+v.Key) ||
			end[2].Text != v.Expected+" from "+v.Where {
			t.Errorf("%s: the history of %s ends with %+v", name, v.Key, end)
		}
	}
}

func TestATimersLostOutputIsNamed(t *testing.T) {
	v := crash(t, "--workload timer", reports.Fail).Violations[0]
	if !strings.HasPrefix(v.Where, "the timer at") || v.Expected != "1" || v.Actual != "no such output" {
		t.Errorf("got %+v", v)
	}
}

func TestAnItemOfTheFinalStateIsNamed(t *testing.T) {
	v := crash(t, "--workload stores-at-the-end", reports.Fail).Violations[0]
	if v.Key == "" || !strings.Contains(v.Expected, `in "copy"`) || v.Expected == v.Actual {
		t.Errorf("got %+v", v)
	}
}
