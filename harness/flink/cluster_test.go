package flink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen/trace"
	"github.com/keystress/keystress/reports"
)

// Without its start scripts, Flink must be told every size.
const clusterConfig = `
jobmanager.rpc.address: 127.0.0.1
jobmanager.rpc.port: %d
jobmanager.bind-host: 127.0.0.1
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.port: %d
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
heartbeat.interval: 1s
web.refresh-interval: 4s
execution.checkpointing.dir: file://%s/checkpoints
execution.checkpointing.interval: 500ms
taskmanager.cpu.cores: 1
taskmanager.memory.task.heap.size: 256m
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.network.min: 64m
taskmanager.memory.network.max: 64m
taskmanager.memory.managed.size: 128m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
`

// A cluster is stock Flink in processes of its own, with one slot in each TaskManager.
type cluster struct {
	t        *testing.T
	dir, url string
}

func listen(t *testing.T) (net.Listener, int) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return l, l.Addr().(*net.TCPAddr).Port
}

func startCluster(t *testing.T) (c *cluster, killOne func()) {
	rpc, rpcPort := listen(t)
	rest, restPort := listen(t)
	c = &cluster{t, t.TempDir(), "http://" + rest.Addr().String()}
	must(t, errors.Join(rpc.Close(), rest.Close()))
	must(t, os.WriteFile(filepath.Join(c.dir, "config.yaml"),
		fmt.Appendf(nil, clusterConfig, rpcPort, restPort, c.dir), 0o666))
	c.start("org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint")
	c.addTaskManager()
	return c, c.addTaskManager()
}

func (c *cluster) addTaskManager() (kill func()) {
	return c.start("org.apache.flink.runtime.taskexecutor.TaskManagerRunner")
}

func (c *cluster) start(class string) (kill func()) {
	cmd := exec.Command("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir="+c.dir,
		// as Flink's own configuration does
		"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-cp", filepath.Join(os.Getenv("FLINK_HOME"), "lib", "*"),
		"internal/jvm/java/keystress/Lifeline.java", class, "--configDir", c.dir)
	cmd.Stdout, cmd.Stderr = c.t.Output(), c.t.Output()
	_, err := cmd.StdinPipe()
	must(c.t, errors.Join(err, cmd.Start()))
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	c.t.Cleanup(kill)
	return kill
}

// ask gives the zero reply while the cluster gives none.
func ask[Reply any](c *cluster, route string) (reply Reply) {
	if response, err := http.Get(c.url + route); err == nil {
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&reply)
	}
	return reply
}

type overview struct {
	Free      int `json:"slots-available"`
	Running   int `json:"jobs-running"`
	Cancelled int `json:"jobs-cancelled"`
}

func (c *cluster) checkpoints() (counts struct{ Completed, Restored int }) {
	for _, job := range ask[struct{ Jobs []struct{ ID, Status string } }](c, "/jobs").Jobs {
		if job.Status == "RUNNING" {
			counts = ask[struct {
				Counts struct{ Completed, Restored int }
			}](c, "/jobs/"+job.ID+"/checkpoints").Counts
		}
	}
	return counts
}

// poll asks for the details of every job, as Flink's web page does, until ctx is done.
func (c *cluster) poll(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		for _, job := range ask[struct{ Jobs []struct{ ID string } }](c, "/jobs").Jobs {
			ask[struct{}](c, "/jobs/"+job.ID)
		}
	}
}

// A gate is an empty part of a trace that is not read until it is closed.
type gate chan struct{}

func (g gate) Read([]byte) (int, error) {
	<-g
	return 0, io.EOF
}

const rowsInPart = 100_000

func rows(part int) io.Reader {
	var text strings.Builder
	for i := part * rowsInPart; i < (part+1)*rowsInPart; i++ {
		fmt.Fprintf(&text, "key-%d,%d\n", i*i%1009%(1+i%701), i)
	}
	return strings.NewReader(text.String())
}

// A heldRun is a run whose input stops at two gates, so that it cannot end too soon.
type heldRun struct {
	openFirst, openLast func()
	wait                func() (*reports.Result, error)
}

// startRun returns once the job has a checkpoint with state in it.
func (c *cluster) startRun(ctx context.Context, t *testing.T) heldRun {
	eventually(t, "two free slots", func() bool { return ask[overview](c, "/overview").Free == 2 })
	first, last := make(gate), make(gate)
	var read atomic.Int64
	config := smallRun(workload.Visits, RocksDB)
	config.Parallelism = 2
	config.FlinkCluster = c.url
	config.Load.Events = 0
	config.Progress = read.Store
	config.Trace = &harness.Trace{
		Open: func() (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(rows(0), first, rows(1), last)), nil
		},
		Options: trace.Options{Name: "held", Header: "no", Key: []string{"1"}, Time: "2"},
	}
	var result *reports.Result
	var err error
	var running sync.WaitGroup
	var ended atomic.Bool
	running.Go(func() {
		result, err = harness.Run(ctx, config)
		ended.Store(true)
	})
	run := heldRun{sync.OnceFunc(func() { close(first) }), sync.OnceFunc(func() { close(last) }),
		func() (*reports.Result, error) {
			running.Wait()
			return result, err
		}}
	t.Cleanup(func() {
		run.openFirst()
		run.openLast()
		running.Wait()
	})
	eventually(t, "events", func() bool { return read.Load() > rowsInPart/2 || ended.Load() })
	before := c.checkpoints().Completed
	eventually(t, "a checkpoint", func() bool { return c.checkpoints().Completed > before+1 || ended.Load() })
	if ended.Load() {
		t.Fatalf("the run has ended early, with error %v", err)
	}
	return run
}

func TestOnACluster(t *testing.T) {
	needFlink(t)
	c, killTaskManager := startCluster(t)
	t.Run("an interrupt cancels the job", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		run := c.startRun(ctx, t)
		wantLoopback(t, &process.Process{Pid: int32(os.Getpid())})
		interrupt()
		if result, err := run.wait(); !errors.Is(err, context.Canceled) || result.Verdict != reports.Interrupted {
			t.Errorf("got %+v and error %v", result, err)
		}
		if o := ask[overview](c, "/overview"); o.Running != 0 {
			t.Errorf("the cluster is left with %+v", o)
		}
		// While Flink archives a job, its overview can count that job twice.
		eventually(t, "one cancelled job", func() bool { return ask[overview](c, "/overview").Cancelled == 1 })
	})
	t.Run("a run survives a killed TaskManager", func(t *testing.T) {
		run := c.startRun(t.Context(), t)
		run.openFirst()
		killTaskManager()
		killTaskManager = c.addTaskManager()
		eventually(t, "a restore", func() bool { return c.checkpoints().Restored > 0 })
		run.openLast()
		result, err := run.wait()
		wantVerdict(t, reports.Pass, result, err)
		if result.Events != 2*rowsInPart || result.Witnesses["flink-restore"] == 0 {
			t.Errorf("got %d events and the witnesses %v", result.Events, result.Witnesses)
		}
	})
	t.Run("a user's job keeps its digest when a TaskManager is killed", func(t *testing.T) {
		job, config := totalsJob(t), smallLoad(RocksDB)
		want := mustLoad(t, job, config)
		eventually(t, "two free slots", func() bool { return ask[overview](c, "/overview").Free == 2 })
		config.FlinkCluster = c.url
		config.Rate, config.EventRate = 5000, 1000
		// The input waits in the middle for the failure.
		fail := sync.OnceFunc(func() {
			before := c.checkpoints().Completed
			eventually(t, "a checkpoint", func() bool { return c.checkpoints().Completed > before })
			killTaskManager()
			c.addTaskManager()
		})
		config.Progress = func(events int64) {
			if events > config.Load.Events/2 {
				fail()
			}
		}
		if got := mustLoad(t, job, config); got.Digest != want.Digest || got.Witnesses["flink-restore"] == 0 {
			t.Errorf("got the digest %s and the witnesses %v, want %s and a restore", got.Digest, got.Witnesses, want.Digest)
		}
	})
	t.Run("generated load passes while the job is polled", func(t *testing.T) {
		var poller sync.WaitGroup
		poller.Go(func() { c.poll(t.Context()) })
		t.Cleanup(poller.Wait)
		eventually(t, "two free slots", func() bool { return ask[overview](c, "/overview").Free == 2 })
		config := smallRun(workload.Clicks, RocksDB)
		config.Parallelism = 2
		config.FlinkCluster = c.url
		mustPass(t, config)
	})
}
