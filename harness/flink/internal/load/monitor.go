package load

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"net"
	"sync"
	"time"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/internal/await"
	"github.com/keystress/keystress/harness/internal/measure"
	"github.com/keystress/keystress/reports"
)

// A report is a line from one subtask. Report.java is its other half.
type report struct {
	// Records and Digest are sums so far.
	Records int64
	Digest  int64
	// IdleMicros is how long ago the subtask last had work. An age needs no clock in common.
	IdleMicros int64
	// LatencyMicros are those of the markers that have reached a sink since its last report.
	LatencyMicros []int64
	// PauseMicros is how long the subtask has just stood still for a checkpoint.
	PauseMicros int64
	Census      *census
	JVM         jvmUsage
	// LiveHeapBytes is what a full collection has left, at the end of the input.
	LiveHeapBytes int64
	// Stacks is the profile of a JVM, from one of its subtasks: nanoseconds, by the methods of a stack.
	Stacks map[string]int64
	// AwaitsReply asks for the time of the last event. Last is set once the subtask has finished.
	AwaitsReply, Last bool
}

type jvmUsage struct {
	Name                          string
	HeapBytes, GCCycles, GCMillis int64
}

// A monitor collects the reports of a job's subtasks. Any goroutine may call its methods.
type monitor struct {
	reporters []host.Reporter
	meter     *measure.Remote
	lastTime  func() int64
	// opened is closed once every subtask has connected.
	opened chan struct{}

	mu       sync.Mutex
	subtasks map[subtask]*progress
	missing  int
	jvms     map[string]jvmUsage
	// earlierGC is what the JVMs had collected before they first reported.
	earlierGC    jvmUsage
	stacks       map[string]int64
	liveHeap     int64
	longestPause time.Duration
	// began is when the load did, and busy when a subtask last worked on it. Heard is the time of the last report.
	began, busy, heard time.Time
	// stopped is set once the load is over, so that the last checkpoint and census are not timed.
	stopped bool
}

// progress is what one subtask has reported.
type progress struct {
	last     report
	censuses censuses
	conn     net.Conn
}

func newMonitor(reporters []host.Reporter, meter *measure.Remote, lastTime func() int64) *monitor {
	m := &monitor{
		reporters: reporters, meter: meter, lastTime: lastTime, opened: make(chan struct{}),
		subtasks: map[subtask]*progress{}, jvms: map[string]jvmUsage{}, stacks: map[string]int64{}, heard: time.Now(),
	}
	for _, r := range reporters {
		for index := range r.Subtasks {
			m.subtasks[subtask{r.Node, index}] = new(progress)
			m.missing++
		}
	}
	return m
}

// serve reads one subtask's reports until it has gone.
func (m *monitor) serve(s subtask, conn net.Conn) {
	p := m.connect(s, conn)
	for lines := json.NewDecoder(conn); ; {
		var r report
		if lines.Decode(&r) != nil {
			return
		}
		m.add(p, conn, r)
		if r.AwaitsReply && binary.Write(conn, binary.BigEndian, m.lastTime()) != nil {
			return
		}
	}
}

func (m *monitor) connect(s subtask, conn net.Conn) *progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.subtasks[s]
	if p.conn == nil {
		m.missing--
		if m.missing == 0 {
			close(m.opened)
		}
	}
	p.conn = conn
	p.last = report{}
	return p
}

func (m *monitor) add(p *progress, conn net.Conn, r report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.conn != conn {
		return // the subtask has been restored since
	}
	m.heard = time.Now()
	if busy := m.heard.Add(-time.Duration(r.IdleMicros) * time.Microsecond); busy.After(m.busy) && !m.stopped {
		m.busy = busy
	}
	for _, micros := range r.LatencyMicros {
		m.meter.Handled(time.Duration(micros) * time.Microsecond)
	}
	if r.Census != nil {
		r.Census.records = r.Records
		p.censuses.add(*r.Census)
	}
	for stack, nanos := range r.Stacks {
		m.stacks[stack] += nanos
	}
	if _, known := m.jvms[r.JVM.Name]; !known {
		m.earlierGC.GCCycles += r.JVM.GCCycles
		m.earlierGC.GCMillis += r.JVM.GCMillis
	}
	m.jvms[r.JVM.Name] = r.JVM
	m.liveHeap = max(m.liveHeap, r.LiveHeapBytes)
	m.longestPause = max(m.longestPause, time.Duration(r.PauseMicros)*time.Microsecond)
	r.Last = r.Last || p.last.Last // a checkpoint can still come after that
	p.last = r
}

func (m *monitor) awaitSubtasks(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-m.opened:
		return nil
	}
}

// start starts the timing, or goes on with it after a restore.
func (m *monitor) start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.began.IsZero() {
		m.began = time.Now()
	}
	m.stopped = false
}

// awaitSources waits until the sources have made so many records.
func (m *monitor) awaitSources(ctx context.Context, records int64) error {
	const interval = 5 * time.Millisecond
	for m.made() < records {
		if err := await.Sleep(ctx, interval); err != nil {
			return err
		}
	}
	return nil
}

func (m *monitor) made() (records int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.reporters {
		for i := 0; r.Kind == host.SourceReporter && i < r.Subtasks; i++ {
			records += m.subtasks[subtask{r.Node, i}].last.Records
		}
	}
	return records
}

func (m *monitor) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopped = true
}

// silence returns how long no subtask has reported.
func (m *monitor) silence() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.heard)
}

// sample adds a point to the series, while the load lasts.
func (m *monitor) sample(residentBytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.began.IsZero() || m.stopped {
		return
	}
	state := m.state()
	s := reports.Sample{
		Seconds: time.Since(m.began).Seconds(), Items: state.Items, DiskBytes: state.DiskBytes,
		ResidentBytes: residentBytes, GCCycles: -m.earlierGC.GCCycles,
	}
	gcMillis := -m.earlierGC.GCMillis
	for _, jvm := range m.jvms {
		s.HeapBytes += jvm.HeapBytes
		s.GCCycles += jvm.GCCycles
		gcMillis += jvm.GCMillis
	}
	s.GCSeconds = float64(gcMillis) / 1000
	m.meter.Sample(s)
}

// state adds up the latest censuses.
func (m *monitor) state() (total reports.State) {
	for _, p := range m.subtasks {
		c := p.censuses.latest()
		total.DiskBytes += c.DiskBytes
		for _, s := range c.States {
			total.Items += s.Items
			total.Bytes += s.Bytes
		}
	}
	return total
}
