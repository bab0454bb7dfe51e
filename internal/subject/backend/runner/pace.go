package runner

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/script"
)

// A pace follows how far each subtask of one job has come, so that one can lag behind
// the others. They then take their snapshots, and write on, before it takes its own.
type pace struct {
	*caseRun
	finished []atomic.Int64 // by subtask, the rank of its latest record
}

// newPace returns nil if no subtask lags in the run's segment.
func newPace(r *caseRun) *pace {
	lags := func(s script.Step) bool { return s.Op == script.Lag }
	if !slices.ContainsFunc(r.c.Steps[r.segment.From:r.segment.To], lags) {
		return nil
	}
	return &pace{caseRun: r, finished: make([]atomic.Int64, r.segment.Parallelism)}
}

// rank orders records, from 1.
func rank(r script.Record) int64 { return int64(r.Step)<<32 + int64(r.N) + 1 }

func (p *pace) subtask(key string) int {
	return keygroup.Owner(p.c.Group(key), p.c.Groups(), p.segment.Parallelism)
}

// finish ends a record. If that is a lag, it first waits for the other subtasks.
func (p *pace) finish(record script.Record, key string) {
	own := p.subtask(key)
	defer p.finished[own].Store(rank(record))
	if p.c.Steps[record.Step].Op != script.Lag {
		return
	}
	goals := map[int]int64{}
	passesCheckpoint, overtaken := false, false
	for later := range p.c.Records(record.Step+1, p.c.Horizon(p.segment, record.Step)) {
		if other := p.subtask(p.c.Key(later)); other != own {
			goals[other] = rank(later)
			overtaken = passesCheckpoint
		}
		passesCheckpoint = passesCheckpoint || p.c.Steps[later.Step].Op == script.Checkpoint
	}
	for other, goal := range goals {
		if !p.await(other, goal) {
			return
		}
	}
	if overtaken {
		p.witness(hazard.SnapshotOvertaken)
	}
}

// await gives up when nothing has happened for a while. The subtask may have failed,
// or need something of the one that lags, and neither makes the job hang.
func (p *pace) await(subtask int, goal int64) bool {
	const interval, patience = time.Millisecond, 100
	for idle := 0; p.finished[subtask].Load() < goal; idle++ {
		before := p.progress.Load()
		time.Sleep(interval)
		if p.progress.Load() != before {
			idle = 0
		}
		if idle == patience {
			return false
		}
	}
	return true
}
