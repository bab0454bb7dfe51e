package flink

import (
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

const salesSample = examplesDir + "/stories/Totals.txt"

// totalsJob is the third story, mended.
func totalsJob(t *testing.T) Job {
	return Job{
		Jar: buildJar(t, os.DirFS(examplesDir+"/stories")), Class: "stories.Totals",
		Inputs: []string{salesSample}, Args: []string{"--fixed"},
	}
}

func smallLoad(b harness.Backend) harness.Config {
	return harness.Config{
		Backend: b, Parallelism: 2, Load: loadgen.Spec{Dist: loadgen.Zipf, Skew: 0.99, Keys: 2000, Events: 20_000, Seed: 1},
	}
}

func mustLoad(t *testing.T, job Job, c harness.Config) *reports.Result {
	t.Helper()
	result, err := job.Run(t.Context(), c)
	wantVerdict(t, reports.Pass, result, err)
	return result
}

func loadedJob(t *testing.T) Job {
	needHost(t)
	return Job{Jar: buildTestJob(t, "Loaded.java"), Class: "Loaded", Inputs: []string{salesSample}}
}

// At 1,000 events a second, the last 2,000 lines are live, and the last 500 timers of each kind are set.
func TestJobUnderLoadGoesByGeneratedTime(t *testing.T) {
	job := loadedJob(t)
	var digests []string
	for i, backend := range both {
		c := smallLoad(backend)
		c.Parallelism = 2 + i
		result := mustLoad(t, job, c)
		digests = append(digests, result.Digest)
		items := map[string]int64{}
		for _, state := range result.States {
			items[state.Name] = state.Sizes[len(state.Sizes)-1].Items
		}
		if items["lines"] != 2000 || items[figures.TimersKind] != 1000 || result.Outputs != 39_000 {
			t.Errorf("%s has %v, after %d outputs", backend.Name, items, result.Outputs)
		}
		if result.Latency == nil || result.Checkpoints.Bytes == 0 || len(result.SubtaskEvents) != c.Parallelism {
			t.Errorf("%s has the latency %v, the checkpoints %v and the subtasks %v",
				backend.Name, result.Latency, result.Checkpoints, result.SubtaskEvents)
		}
	}
	if digests[0] != digests[1] {
		t.Errorf("the backends give the digests %v", digests)
	}
}

// The source of the rules has no watermarks, and records in one subtask only.
func TestRulesHoldBackNoWindow(t *testing.T) {
	job := loadedJob(t)
	job.Inputs, job.Args = []string{"lines=" + salesSample}, []string{"rules"}
	c := smallLoad(Heap)
	c.Load.Keys = 1
	// Of the 20 windows, the last is still open.
	if result := mustLoad(t, job, c); result.Outputs != 19 {
		t.Errorf("got %d outputs, want 19", result.Outputs)
	}
}

func TestFaultsThatShowUnderLoad(t *testing.T) {
	job := loadedJob(t)
	t.Run("a slow method tops the profile", func(t *testing.T) {
		job.Args = []string{"slow"}
		c := smallLoad(Heap)
		c.Profiles = []string{"cpu"}
		functions := mustLoad(t, job, c).CPU.Functions
		own := slices.DeleteFunc(functions, func(f figures.Function) bool { return !f.User })
		if len(own) == 0 || own[0].Name != "Loaded$Keep.slowly" {
			t.Errorf("the job's own functions are %v", own)
		}
	})
	t.Run("an exception fails, and keeps its secret", func(t *testing.T) {
		const secret = "hunter2-sesame"
		job.Args = []string{"throw", secret}
		result, err := job.Run(t.Context(), smallLoad(Heap))
		wantVerdict(t, reports.Fail, result, err)
		var text strings.Builder
		must(t, result.WriteJSON(&text))
		if where := result.Violations[0].Where; !strings.Contains(where, "Loaded.java") ||
			strings.Contains(text.String(), secret) {
			t.Errorf("got %s", &text)
		}
	})
	t.Run("the job has no network", func(t *testing.T) {
		listener, port := listen(t)
		defer listener.Close()
		job.Args = []string{"connect", strconv.Itoa(port)}
		if _, err := job.Run(t.Context(), smallLoad(Heap)); err == nil || !strings.Contains(err.Error(), "--allow-network") {
			t.Errorf("got error %v", err)
		}
		// A connection that was made would be waiting by now.
		must(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(time.Second/10)))
		if conn, err := listener.Accept(); err == nil {
			conn.Close()
			t.Error("the job has connected")
		}
	})
}

func TestAFullHeapIsExplained(t *testing.T) {
	needHost(t)
	c := smallLoad(Heap)
	c.Load.Dist, c.Load.Keys, c.Load.Events = loadgen.Uniform, 10_000_000, 10_000_000
	c.Resources.Memory = 64 << 20
	_, err := totalsJob(t).Run(t.Context(), c)
	if !errors.Is(err, engines.ErrOutOfMemory) || !strings.Contains(err.Error(), "--backend flink-rocksdb") {
		t.Errorf("got error %v", err)
	}
}
