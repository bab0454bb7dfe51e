package flink

import (
	"context"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/harness/workload"
)

// eventually waits for a condition. Its limit is only there to end a hung test.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 4*time.Minute {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// In a child of the test, victimVariable names the work to be killed in.
const victimVariable = "KEYSTRESS_TEST_VICTIM"

func TestMain(m *testing.M) {
	ctx := context.Background()
	dir := "."
	switch os.Getenv(victimVariable) {
	case "run":
		c := smallRun(workload.Clicks, RocksDB)
		c.Resources.Dir = dir
		c.Load.Events = 90_000
		c.Rate = 100
		c.TTL = time.Hour
		c.Progress = func(int64) { os.Stdout.Close() }
		_, _ = harness.Run(ctx, c)
	case "verify":
		_, _ = suite.Verify(ctx, suite.Target{Backend: Heap, StateDir: dir}, suite.Search{
			Budget: time.Hour, Progress: func(int64) { os.Stdout.Close() },
		})
	default:
		m.Run()
	}
}

// startVictim returns once the child is in the midst of its work.
func startVictim(t *testing.T, work string) (victim *exec.Cmd, jvms []*process.Process) {
	self, err := os.Executable()
	must(t, err)
	victim = exec.CommandContext(t.Context(), self)
	victim.Dir = t.TempDir()
	victim.Env = append(os.Environ(), victimVariable+"="+work)
	out, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	_, _ = out.Read(make([]byte, 1))
	children, err := (&process.Process{Pid: int32(victim.Process.Pid)}).Children()
	if err != nil || len(children) == 0 {
		t.Fatalf("the child has the children %v, and error %v; want JVMs", children, err)
	}
	return victim, children
}

func TestTheJVMKeepsToLoopbackAndDiesWithKeystress(t *testing.T) {
	needFlink(t)
	for _, work := range []string{"run", "verify"} {
		victim, jvms := startVictim(t, work)
		ports := wantLoopback(t, &process.Process{Pid: int32(victim.Process.Pid)})
		for _, jvm := range jvms {
			ports += wantLoopback(t, jvm)
		}
		if (ports > 0) != (work == "run") {
			t.Errorf("%s listens on %d ports", work, ports)
		}
		must(t, victim.Process.Kill())
		_ = victim.Wait() // which reports the kill
		for _, jvm := range jvms {
			eventually(t, "the JVM to end", func() bool {
				status, err := jvm.Status()
				return err != nil || slices.Contains(status, process.Zombie)
			})
		}
	}
}

func wantLoopback(t *testing.T, p *process.Process) (ports int) {
	connections, err := p.Connections()
	must(t, err)
	for _, c := range connections {
		if c.Status != "LISTEN" {
			continue
		}
		ports++
		if !net.ParseIP(c.Laddr.IP).IsLoopback() {
			t.Errorf("process %d listens on %v", p.Pid, c.Laddr)
		}
	}
	return ports
}
