package load

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/harness/internal/await"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/loadgen"
)

const (
	batchEvents = 4096
	// A subtask that has had no record among so many is idle, and holds back no watermark.
	idleAfter = 4 * batchEvents
	// rulesHeadStart is for a job's rules to arrive before the records that they are for.
	rulesHeadStart = 500 * time.Millisecond
)

// A feeder deals an input out to the subtasks of a job's sources.
//
// All the records of one keyed subtask come from one subtask of a source. So they arrive in the
// order of the input, and the outputs are the same on every run, at every parallelism.
type feeder[K loadgen.Key] struct {
	Input[K]
	parallelism, keyGroups int
	// In each pass, awaitJob is called first, beforeStart before the first event, and beforeEnd after the last.
	awaitJob, beforeEnd func(context.Context) error
	beforeStart         func()

	schedule *schedule[K]
	// sent counts the events so far, and lastTime is the highest of their times.
	sent, lastTime atomic.Int64
	firstTime      int64

	mu sync.Mutex
	// lanes has, for each source, one for each subtask.
	lanes map[int][]*lane[K]
	// interrupt ends the pass that is under way.
	interrupt context.CancelFunc
}

func newFeeder[K loadgen.Key](in Input[K], parallelism, keyGroups int) *feeder[K] {
	f := &feeder[K]{
		Input: in, parallelism: parallelism, keyGroups: keyGroups, schedule: newSchedule(in),
		lanes: map[int][]*lane[K]{}, interrupt: func() {},
	}
	for _, source := range in.Sources {
		f.lanes[source] = make([]*lane[K], parallelism)
	}
	f.lastTime.Store(in.Start)
	return f
}

// records counts the events so far, and the records of the sources of rules.
func (f *feeder[K]) records() int64 {
	records := f.sent.Load()
	for _, texts := range f.Control {
		records += int64(len(texts))
	}
	return records
}

// serve sends one subtask its records, until it has gone or ctx is done.
func (f *feeder[K]) serve(ctx context.Context, h hello, conn net.Conn) {
	l := newLane[K](conn, h.Position)
	f.mu.Lock()
	lanes := f.lanes[int(h.Node)]
	if old := lanes[h.Index]; old != nil {
		old.conn.Close() // its machine may have gone without a word
	}
	lanes[h.Index] = l
	f.interrupt()
	f.mu.Unlock()
	l.send(ctx, f.Append)
}

// run makes a pass through the input each time that a subtask connects, once all have. A pass
// leaves out what a subtask has already. Run returns when ctx is done, or the input is broken.
func (f *feeder[K]) run(ctx context.Context) error {
	for ctx.Err() == nil {
		passCtx, interrupt := context.WithCancel(ctx)
		var err error
		if lanes := f.connected(interrupt); lanes != nil {
			err = f.feed(passCtx, lanes)
		}
		if err != nil && passCtx.Err() == nil {
			interrupt()
			return err
		}
		<-passCtx.Done()
		interrupt()
	}
	return nil
}

// connected returns the lanes by source, or nil if one is missing. The next to connect calls interrupt.
func (f *feeder[K]) connected(interrupt context.CancelFunc) [][]*lane[K] {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interrupt = interrupt
	lanes := make([][]*lane[K], slices.Max(f.Sources)+1)
	for source, ofSource := range f.lanes {
		if slices.Contains(ofSource, nil) {
			return nil
		}
		lanes[source] = slices.Clone(ofSource)
	}
	return lanes
}

func (f *feeder[K]) feed(ctx context.Context, lanes [][]*lane[K]) error {
	pass, err := f.Open()
	if err != nil {
		return err
	}
	defer pass.Close()
	if err := f.awaitJob(ctx); err != nil {
		return err
	}
	if err := f.sendControl(ctx, lanes); err != nil {
		return err
	}
	f.beforeStart()
	f.schedule.begin(pass)
	if err := f.sendEvents(ctx, pass, lanes); err != nil {
		return err
	}
	return f.end(ctx, slices.Concat(lanes...))
}

func (f *feeder[K]) end(ctx context.Context, lanes []*lane[K]) error {
	lanes = slices.DeleteFunc(lanes, func(l *lane[K]) bool { return l.ended })
	for _, l := range lanes {
		if err := l.putSignal(ctx, allSent); err != nil {
			return err
		}
	}
	if err := f.beforeEnd(ctx); err != nil {
		return err
	}
	for _, l := range lanes {
		if err := l.put(ctx, parcel[K]{frame: lastFrame}); err != nil {
			return err
		}
		l.ended = true
	}
	return nil
}

// sendControl gives each source of rules its records, through its first subtask.
func (f *feeder[K]) sendControl(ctx context.Context, lanes [][]*lane[K]) error {
	for source, texts := range f.Control {
		if first := lanes[source][0]; first.next == 0 {
			if err := first.putRules(ctx, f.Start, texts); err != nil {
				return err
			}
			if err := await.Sleep(ctx, rulesHeadStart); err != nil {
				return err
			}
		}
		for _, l := range lanes[source] {
			if err := l.putSignal(ctx, idle); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *feeder[K]) sendEvents(ctx context.Context, pass Pass[K], lanes [][]*lane[K]) error {
	all := slices.Concat(lanes...)
	for _, l := range all {
		l.pending = l.pending[:0] // an earlier pass was interrupted
	}
	events := make([]loadgen.Event[K], batchEvents)
	for position := int64(0); ; {
		n, readErr := f.schedule.read(ctx, events)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		f.deal(events[:n], position, pass, lanes)
		position += int64(n)
		if err := f.flush(ctx, all, position); err != nil {
			return err
		}
		f.sent.Store(f.schedule.reached)
		if f.Progress != nil {
			f.Progress(f.schedule.reached)
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
	}
}

func (f *feeder[K]) deal(events []loadgen.Event[K], position int64, pass Pass[K], lanes [][]*lane[K]) {
	lastTime := f.lastTime.Load()
	record := new(Record[K])
	for i, e := range events {
		*record = Record[K]{Event: e, Position: position + int64(i)}
		source, hashCode := pass.Route(record)
		lastTime = max(lastTime, record.Time)
		if record.Position == 0 {
			f.firstTime = record.Time
		}
		// The subtask with the same index shares a slot with the keyed one, and would spare the job its network.
		owner := keygroup.Owner(keygroup.Of(hashCode, f.keyGroups), f.keyGroups, f.parallelism)
		if l := lanes[source][(owner+1)%f.parallelism]; record.Position >= l.next {
			l.pending = append(l.pending, *record)
		}
	}
	f.lastTime.Store(lastTime)
}

func (f *feeder[K]) flush(ctx context.Context, lanes []*lane[K], position int64) (err error) {
	for _, l := range lanes {
		switch {
		case err != nil:
			return err
		case len(l.pending) > 0:
			err = l.flush(ctx, position, f.schedule.dueMicros)
		case !l.started && position >= l.next+idleAfter:
			err = l.putSignal(ctx, idle)
		}
	}
	return err
}
