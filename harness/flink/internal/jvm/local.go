package jvm

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/keystress/keystress/internal/machine"
)

// DefaultMemory is RocksDB's managed memory, unless [Local] says otherwise.
const DefaultMemory = 512 << 20

// Local describes a cluster in a JVM of its own, which listens on loopback only.
type Local struct {
	// Dir is where it puts its files.
	Dir     string
	Slots   int
	Backend StateBackend
	// Memory is the bytes for state: RocksDB's managed memory, or the old
	// generation of the heap, which otherwise may take half of the machine's
	// memory, or of its container's.
	Memory int64
	// Jars are loaded once for all its jobs, which then share the compiler's work on them.
	Jars []string
	// AllowNetwork lets the code in a job's own jars open sockets.
	AllowNetwork bool
	JVMArgs      []string
	// NotInlined has the starts of the names of classes whose methods a profile is to tell apart. Before
	// JDK 21, it blames much of an inlined loop on the caller.
	NotInlined []string
}

// A LocalCluster is the JVM of a [Local].
type LocalCluster struct {
	// OldGeneration is the bytes that the heap has for what stays.
	OldGeneration int64
	// IdleHeap is the bytes that Flink itself takes of those. [LocalCluster.Await] sets it.
	IdleHeap int64

	java     *jvm
	watchers sync.WaitGroup
}

// StartLocal returns while the cluster is starting. It runs until ctx is done or it is stopped.
func (i *Installation) StartLocal(ctx context.Context, l Local) (*LocalCluster, error) {
	dir, err := filepath.Abs(l.Dir)
	if err != nil {
		return nil, err
	}
	main := "keystress.host.NoNetwork"
	if l.AllowNetwork {
		main = "keystress.load.LocalCluster"
	}
	hostname, err := os.Hostname() // Flink looks it up
	if err != nil {
		return nil, err
	}
	young, old := l.generations(machine.Memory())
	jars := classPath(slices.Concat(l.Jars, []string{i.Adapter, i.libraries})...)
	java, err := i.start(ctx, dir, "", slices.Concat(
		jvmOptions(young, old), l.compilerOptions(), openPackages(), l.JVMArgs,
		[]string{"-Dkeystress.hostname=" + hostname, "-cp", jars, "keystress.Lifeline", main}, l.flinkOptions(dir)))
	if err != nil {
		return nil, err
	}
	return &LocalCluster{OldGeneration: old, java: java}, nil
}

// Await returns the cluster's address, once it has started.
func (c *LocalCluster) Await() (address Address, _ error) {
	// An agent among the JVM's arguments may print too.
	for lines := bufio.NewScanner(c.java.out); lines.Scan(); {
		if _, err := fmt.Sscanf(lines.Text(), "keystress-cluster %s %d", &address.URL, &c.IdleHeap); err == nil {
			return address, nil
		}
	}
	return address, c.wait()
}

// PID returns that of the JVM.
func (c *LocalCluster) PID() int { return c.java.cmd.Process.Pid }

// Context returns one that ends with the JVM, and then has the cause.
func (c *LocalCluster) Context(ctx context.Context) context.Context {
	ctx, fail := context.WithCancelCause(ctx)
	c.watchers.Go(func() { fail(c.wait()) })
	return ctx
}

func (c *LocalCluster) wait() error {
	const outOfMemoryStatus = 3 // that of -XX:+ExitOnOutOfMemoryError
	err := c.java.wait()
	if c.java.cmd.ProcessState.ExitCode() == outOfMemoryStatus {
		return ErrOutOfHeap
	}
	return cmp.Or(err, errors.New("the job has ended Flink's JVM"))
}

// Stop kills the JVM, and waits until it is gone.
func (c *LocalCluster) Stop() {
	c.java.stop()
	c.watchers.Wait()
}

func (l Local) compilerOptions() []string {
	options := []string{"-XX:CompileCommand=quiet"}
	for _, prefix := range l.NotInlined {
		options = append(options, "-XX:CompileCommand=dontinline,"+prefix+"*::*")
	}
	return options
}

func (l Local) flinkOptions(dir string) []string {
	network := fmt.Sprint(128+l.Slots*l.Slots/4, "mb") // each pair of subtasks has a channel
	options := []string{
		fmt.Sprint("taskmanager.numberOfTaskSlots=", l.Slots),
		fmt.Sprint("taskmanager.memory.managed.size=", cmp.Or(l.Memory, DefaultMemory)),
		"taskmanager.memory.network.min=" + network, "taskmanager.memory.network.max=" + network,
		"execution.checkpointing.dir=file:" + filepath.ToSlash(filepath.Join(dir, "checkpoints")),
		"classloader.parent-first-patterns.additional=keystress.",
		"web.refresh-interval=50ms",
		// A busy machine or a long collection must not pass for a lost TaskManager.
		"heartbeat.timeout=1h", "pekko.ask.timeout=10min", "web.timeout=600000",
	}
	for _, host := range []string{
		"jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host", "rest.bind-address", "rest.address",
	} {
		options = append(options, host+"=127.0.0.1")
	}
	return options
}

// generations divides the heap, which is a share of the available bytes.
func (l Local) generations(available int64) (young, old int64) {
	const least = 32 << 20 // Flink itself needs that
	young = min(available/8, 2<<30)
	old = available / 2
	if l.Backend == Heap && l.Memory > 0 {
		old = max(l.Memory, least)
		young = min(young, old/2) // what the old one has no room for stays in the young one
	}
	return young, old
}

// jvmOptions choose the collector with the best throughput.
func jvmOptions(young, old int64) []string {
	const mib = 1 << 20
	return []string{
		"-XX:+UseParallelGC", "-XX:MarkSweepDeadRatio=0", // so that a full collection leaves nothing dead to weigh
		fmt.Sprintf("-Xmn%dm", young/mib), fmt.Sprintf("-Xms%dm", (young+min(old, young))/mib+1),
		fmt.Sprintf("-Xmx%dm", (young+old)/mib+1),
		// Flink's network buffers are outside the heap, but by default may be no larger than it.
		fmt.Sprint("-XX:MaxDirectMemorySize=", machine.Memory()),
		// A heap that is all but full would go on collecting for many minutes before it gave up.
		"-XX:GCTimeLimit=80", "-XX:GCHeapFreeLimit=20",
		// Without these a profile blames an inlined method's time on a neighbour, and loses the roots of deep stacks.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-XX:FlightRecorderOptions:stackdepth=256",
	}
}
