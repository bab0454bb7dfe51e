package flink

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines/pebble"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/loadgen/trace"
	"github.com/keystress/keystress/properties/fault"
	"github.com/keystress/keystress/reports"
)

// wantOneDigest runs a configuration on four backends.
func wantOneDigest(t *testing.T, c harness.Config) {
	c.Backend = inMemory
	want := mustPass(t, c)
	for _, c.Backend = range []harness.Backend{{Name: "pebble", Open: pebble.Open}, Heap, RocksDB} {
		if got := mustPass(t, c); got.Digest != want.Digest || !slices.Equal(got.SubtaskEvents, want.SubtaskEvents) {
			t.Errorf("%s gave %s on subtasks %v, and memory %s on %v",
				c.Backend.Name, got.Digest, got.SubtaskEvents, want.Digest, want.SubtaskEvents)
		}
	}
}

func TestEveryWorkloadHasOneDigest(t *testing.T) {
	needFlink(t)
	for _, w := range workload.Stock() {
		if w.Name != workload.Mixed.Name {
			t.Run(w.Name, func(t *testing.T) { wantOneDigest(t, smallRun(w, inMemory)) })
		}
	}
	t.Run("string keys and padded values", func(t *testing.T) {
		c := smallRun(workload.Clicks, inMemory)
		c.Load.KeySize = 16
		c.ValueSize = 100
		c.KeyGroups = 7
		wantOneDigest(t, c)
	})
}

func TestATraceOnStandardInput(t *testing.T) {
	needFlink(t)
	// Times go back, by less than the TTL, and the last event makes due a timer on another subtask.
	const rows = "time,key\n0,é\n1000,b\n900,é\n1100,c\n1200,é\n5000,a\n"
	stdin := strings.NewReader(rows)
	c := smallRun(workload.Visits, Heap)
	c.TTL = 300 * time.Millisecond
	c.Trace = &harness.Trace{
		Open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil },
		Once: true, Options: trace.Options{Name: "-", Key: []string{"key"}, Time: "time"},
	}
	if result := mustPass(t, c); result.Events != 6 || result.Outputs != 4 {
		t.Errorf("got %d events and %d outputs, want 6 and 4", result.Events, result.Outputs)
	}
}

func TestAWarmedRunMeasuresItsSourceAndState(t *testing.T) {
	needFlink(t)
	c := smallRun(workload.Count, Heap)
	c.Load.Events = 100_000
	c.Load.Keys = 1_000_000
	c.TTL = 0
	c.NoVerify = true
	got, err := harness.Run(t.Context(), c)
	wantVerdict(t, reports.Unchecked, got, err)
	c.Backend = inMemory
	c.NoVerify = false
	want := mustPass(t, c)
	if got.Digest != want.Digest || got.State.Items != want.State.Items || len(got.Checks) != 1 {
		t.Errorf("got digest %s, %d items and checks %v; want %s, %d and one",
			got.Digest, got.State.Items, got.Checks, want.Digest, want.State.Items)
	}
}

// Flink is given another TTL than the model.
func TestAnotherDigestFails(t *testing.T) {
	needFlink(t)
	c := smallRun(workload.Clicks, Heap)
	c.NoVerify = true
	result, err := harness.Run(t.Context(), c)
	must(t, err)
	c.NoVerify = false
	c.TTL += time.Millisecond
	model, err := expect(t.Context(), c)
	verdict.Judge(result, compare(result, model))
	wantVerdict(t, reports.Fail, result, err)
}

func TestLostEventsFailEvenUnchecked(t *testing.T) {
	r := &run{
		NoVerify: true,
		outcome:  &load.Outcome{Wanted: 10, SubtaskEvents: []int64{4, 5}}, result: new(reports.Result),
	}
	err := r.judge(t.Context())
	wantVerdict(t, reports.Fail, r.result, err)
}

func TestTheModelSplitsToFitItsMemory(t *testing.T) {
	c := smallRun(workload.Visits, inMemory)
	c.Load.Skew = 0 // one key is never split, so a hot one would have to fit
	want := mustPass(t, c)
	c.CheckMemory = 32 << 10
	c.Resources.Memory = 96 << 10
	var got expectation
	must(t, got.add(t.Context(), c, part{0, slots}))
	if got.parts < 2 || formatDigest(got.digest) != want.Digest || got.outputs != want.Outputs {
		t.Errorf("got %+v, want several parts with the digest %s of %d outputs", got, want.Digest, want.Outputs)
	}
}

func TestWhatFlinkCannotHonourIsRefused(t *testing.T) {
	impostor := workload.Pairs
	impostor.Name = workload.Count.Name
	for want, change := range map[string]func(*harness.Config){
		"--fault":          func(c *harness.Config) { c.Fault = fault.All()[0] },
		"--drift":          func(c *harness.Config) { c.Drift = time.Millisecond },
		"--clock":          func(c *harness.Config) { c.WallClock = true },
		"--cache":          func(c *harness.Config) { c.Resources.Cache = 1 << 20 },
		"--print":          func(c *harness.Config) { c.Print = io.Discard },
		"--flink-events":   func(c *harness.Config) { c.FlinkEvents = "127.0.0.1:0" },
		"--memory":         func(c *harness.Config) { c.FlinkCluster, c.Resources.Memory = "none", 1<<30 },
		"--flink-cluster":  func(c *harness.Config) { c.Backend, c.FlinkCluster = inMemory, "none" },
		`workload "mixed"`: func(c *harness.Config) { c.Workload = workload.Mixed },
		`workload "count"`: func(c *harness.Config) { c.Workload = impostor },
	} {
		c := smallRun(workload.Count, RocksDB)
		change(&c)
		if _, err := harness.Run(t.Context(), c); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got error %v, want one about %s", err, want)
		}
	}
	_, verifyErr := suite.Verify(t.Context(), suite.Target{Backend: Heap, Fault: fault.All()[0]}, suite.Search{})
	_, selftestErr := suite.Selftest(t.Context(), suite.Target{Backend: Heap}, 1, nil)
	for _, err := range []error{verifyErr, selftestErr} {
		if err == nil || !strings.HasPrefix(err.Error(), "faults are planted") {
			t.Errorf("got error %v, want one about faults", err)
		}
	}
}
