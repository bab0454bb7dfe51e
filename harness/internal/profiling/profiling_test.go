package profiling

import (
	"bytes"
	"runtime"
	"slices"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

var kept []byte

func TestEveryKindIsDelivered(t *testing.T) {
	sampleTypes := map[string]string{
		"cpu": "cpu", "heap": "inuse_space", "allocs": "inuse_space",
		"mutex": "delay", "block": "delay", "goroutine": "goroutine",
	}
	s, err := Start([]string{"cpu", "heap", "allocs", "mutex", "block", "goroutine", "trace"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Start([]string{"heap"}); err == nil {
		t.Error("a second profiler started, where pkg/profile would end the process")
	}
	kept = make([]byte, 32<<20)
	s.Stop()
	var run reports.Run
	err = s.Report(&run)
	profiles, cpu := run.Profiles, run.CPU
	if err != nil || len(profiles) != 7 || cpu == nil || runtime.MemProfileRate == 0 {
		t.Fatalf("got %d profiles, %v and %v", len(profiles), cpu, err)
	}
	if top := run.Heap.Functions[0]; top.Name != "profiling.TestEveryKindIsDelivered" || top.Self < float64(len(kept)) {
		t.Errorf("the heap's summary starts with %+v", top)
	}
	for _, file := range profiles {
		if file.Kind == "trace" {
			if !bytes.HasPrefix(file.Data, []byte("go 1.")) {
				t.Error("the trace has no header")
			}
			continue
		}
		p, err := profile.ParseData(file.Data)
		if err != nil || p.SampleType[len(p.SampleType)-1].Type != sampleTypes[file.Kind] {
			t.Fatalf("%s: got %v, %v", file.Kind, p, err)
		}
		if file.Kind == "heap" && total(p) < int64(len(kept)) {
			t.Errorf("the heap profile has %d bytes, and misses what is in use", total(p))
		}
	}
}

func total(p *profile.Profile) (sum int64) {
	for _, sample := range p.Sample {
		sum += sample.Value[len(sample.Value)-1]
	}
	return sum
}

func TestStacksArePlaced(t *testing.T) {
	const ours = "github.com/keystress/keystress/"
	const (
		worker  = ours + "engines/keyed.(*worker[go.shape.int64]).process"
		check   = ours + "internal/check.(*operator[go.shape.int64]).Process"
		process = "example.com/app.(*op).Process"
		state   = ours + "engines/keyed.(*Map[go.shape.int64]).Get"
		get     = "example.com/store.(*table).Get"
	)
	for _, c := range []struct {
		want  string
		stack []string
	}{
		{routing, []string{worker, ours + "engines/keyed.guard"}},
		{
			generator, []string{
				ours + "engines/keyed.(*dispatcher[go.shape.int64]).run",
				ours + "harness/internal/feed.(*Feed[go.shape.int64]).Read", "math.Log",
			},
		},
		{checker, []string{worker, check}},
		{operator, []string{worker, check, process, "runtime.mallocgc"}},
		{stateAPI, []string{worker, process, state}},
		{operator, []string{worker, process, state, process + "-range1"}},
		{operator, []string{worker, ours + "harness/workload.(*visits[go.shape.int64]).onTimer"}},
		{backend, []string{worker, process, state, get, "syscall.Read"}},
		{backend, []string{"github.com/cockroachdb/pebble/v2.(*DB).compact"}},
		{
			cleanup, []string{
				ours + "engines/keyed.(*Subtask).clean", state, ours + "engines/internal/table.(*Table).Get",
			},
		},
		{gc, []string{worker, process, "runtime.mallocgc", "runtime.gcAssistAlloc", "runtime.scanobject"}},
		{other, []string{"runtime.mcall", "runtime.schedule"}},
	} {
		part := other
		for _, function := range c.stack {
			part = nextPart(part, function)
		}
		if part != c.want {
			t.Errorf("got %s, want %s, for %v", part, c.want, c.stack)
		}
	}
}

func TestTheUsersCodeIsMarked(t *testing.T) {
	stack := []string{
		"runtime.main", "example.com/app/job.(*op).Process", "example.com/app%2ev2.Get", "example.com/apple.Get",
	}
	for mainModule, want := range map[string][]string{
		"example.com/app":                {"job.(*op).Process"},
		"example.com/app.v2":             {"app%2ev2.Get"},
		"github.com/keystress/keystress": nil,
	} {
		sums := newTally(Code{usersIn(mainModule), nextPart}, func(f *figures.Frame, s float64) { f.Seconds += s })
		sums.add(stack, 1)
		var frames, functions []string
		for f := sums.root; len(f.Calls) > 0; f = f.Calls[0] {
			if f.Calls[0].User {
				frames = append(frames, f.Calls[0].Name)
			}
		}
		for _, f := range sums.costliest() {
			if f.User {
				functions = append(functions, f.Name)
			}
		}
		if !slices.Equal(frames, want) || !slices.Equal(functions, want) {
			t.Errorf("%s: got the frames %q and the functions %q, want %q", mainModule, frames, functions, want)
		}
	}
}

func TestShortName(t *testing.T) {
	for long, want := range map[string]string{
		"github.com/cockroachdb/pebble/v2.(*DB).Get":                       "pebble.(*DB).Get",
		"example.com/a/keyed.(*Map[go.shape.struct { X a/b.T[int] }]).Get": "keyed.(*Map).Get",
	} {
		if got := shortName(long); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
