package crash

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/runner"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/checkpointfile"
	"github.com/keystress/keystress/internal/child"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/reports"
)

// An interruption is how an attempt ends.
type interruption string

const (
	killedInLoad       interruption = "killed-in-load"
	killedInCheckpoint interruption = "killed-in-checkpoint"
	killedInRestore    interruption = "killed-in-restore"
	killedInSweep      interruption = "killed-in-sweep"
	powerLoss          interruption = "unsynced-data-lost"
	writeError         interruption = "checkpoint-write-error"
	diskFull           interruption = "disk-full"
	backendError       interruption = "backend-write-error"
	finished           interruption = "finished"
)

// A plan is how a child is to end. It follows from the seed.
type plan struct {
	Interruption interruption
	// From is the position from which the child waits for an opportunity. If it has
	// had none by Until, it is killed there.
	From, Until int64
	// DiskCall is the call on a checkpoint at which the interruption comes.
	DiskCall diskCall
	Seed     uint64
	// Question, if set, makes the child a replay, which is not interrupted.
	Question *question
}

// injectedErrors has the error of each interruption that is a failed write.
var injectedErrors = map[interruption]error{
	diskFull: syscall.ENOSPC, writeError: syscall.EIO, backendError: syscall.EIO,
}

// A message is from a child to its parent. One member is set.
type message struct {
	Restored *reports.Restore `json:",omitempty"`
	Saved    int64            `json:",omitempty"`
	// Killed says that the child is about to die at the moment that it names, and
	// Injected that it has made a write fail.
	Killed   interruption    `json:",omitempty"`
	Injected interruption    `json:",omitempty"`
	Result   *reports.Result `json:",omitempty"`
	Answer   *answer         `json:",omitempty"`
}

// Child is the process that [Run] starts: a run that ends as its parent has planned.
func Child(ctx context.Context, config settings.Config) error {
	var p plan
	parent, err := child.Connect[message](&p)
	if err != nil {
		return err
	}
	if p.Question != nil {
		s := &surveyor{question: *p.Question, answer: newAnswer()}
		if _, err := runner.RunWithHooks(ctx, config, s); err != nil {
			return err
		}
		return parent.Send(message{Answer: &s.answer})
	}
	in := newInjector(p, parent)
	if p.Interruption == backendError {
		config.Backend.Open = engines.WrapTables(config.Backend.Open, in.wrapTable)
	}
	result, err := runner.RunWithHooks(ctx, config, in)
	if result == nil {
		return err
	}
	return parent.Send(message{Result: result})
}

// An injector is the [runner.Hooks] that carry out a plan.
type injector struct {
	runner.NoHooks
	plan
	parent *child.Parent[message]
	random *rand.Rand
	armed  atomic.Bool
	// countdown is the opportunities to let pass before the interruption comes.
	countdown atomic.Int64
}

func newInjector(p plan, parent *child.Parent[message]) *injector {
	in := &injector{plan: p, parent: parent, random: rand.New(rand.NewPCG(p.Seed, 0))}
	in.countdown.Store(1)
	if p.Interruption == killedInSweep || p.Interruption == backendError {
		in.countdown.Store(2 + in.random.Int64N(20))
	}
	return in
}

// send ignores an error, which means that the parent is gone.
func (in *injector) send(m message) { _ = in.parent.Send(m) }

// due counts an opportunity for an interruption, and reports whether its time has come.
func (in *injector) due(how interruption) bool {
	return in.Interruption == how && in.armed.Load() && in.countdown.Add(-1) == 0
}

// kill ends the process with SIGKILL. The other goroutines go on until the signal
// comes, as they would in a real crash.
func (in *injector) kill(how interruption) {
	in.send(message{Killed: how})
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Kill()
	}
	if err != nil {
		panic(err) // which is as sudden an end
	}
	select {}
}

// inject returns the error with which a write is to fail.
func (in *injector) inject(how interruption) error {
	in.send(message{Injected: how})
	return injectedErrors[how]
}

func (in *injector) BeforeRead(position int64) {
	in.armed.Store(position >= in.From)
	// Once a write has failed, it is for the job to end itself.
	overdue := in.Interruption != finished && position >= in.Until && in.countdown.Load() > 0
	if overdue || in.due(killedInLoad) {
		in.kill(killedInLoad)
	}
}

func (in *injector) Tap() func(check.Record, *probe.Access) {
	return func(_ check.Record, a *probe.Access) {
		if a != nil && a.Op == probe.OpSweep && in.due(killedInSweep) {
			in.kill(killedInSweep)
		}
	}
}

func (in *injector) WrapDisk(disk checkpointfile.Disk) checkpointfile.Disk {
	return &unreliableDisk{Disk: disk, injector: in, random: in.random}
}

func (in *injector) WrapRestore(checkpoint io.Reader, size int64) io.Reader {
	if in.Interruption != killedInRestore {
		return checkpoint
	}
	return io.MultiReader(io.LimitReader(checkpoint, in.random.Int64N(size)), killingReader{in})
}

func (in *injector) Saved(stats keyed.CheckpointStats) { in.send(message{Saved: stats.Position}) }
func (in *injector) Restored(restore *reports.Restore) { in.send(message{Restored: restore}) }

// A killingReader stands for the rest of a checkpoint, which is never read.
type killingReader struct{ injector *injector }

func (r killingReader) Read([]byte) (int, error) {
	r.injector.kill(killedInRestore)
	return 0, io.ErrClosedPipe
}

func (in *injector) wrapTable(t engines.Table) engines.Table { return failingTable{t, in} }

type failingTable struct {
	engines.Table
	injector *injector
}

// Load keeps a restore apart from the writes of records, which alone are to fail.
func (t failingTable) Load(key, field []byte, item engines.Item) error {
	if loader, ok := t.Table.(engines.Loader); ok {
		return loader.Load(key, field, item)
	}
	return t.Table.Put(key, field, item)
}

func (t failingTable) Put(key, field []byte, item engines.Item) error {
	if t.injector.due(backendError) {
		return t.injector.inject(backendError)
	}
	return t.Table.Put(key, field, item)
}
