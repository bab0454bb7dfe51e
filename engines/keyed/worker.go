package keyed

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/keystress/keystress/internal/display"
)

// A Context describes the current record, and is the way to emit outputs for it.
type Context[K, Out any] struct {
	sub    *Subtask
	sink   Sink[K, Out]
	output Output[K, Out] // has the record's key and position
}

// Key returns the record's key.
func (c *Context[K, Out]) Key() K { return c.output.Key }

// Position returns the record's place in the source, from 0, or the timer's time.
func (c *Context[K, Out]) Position() int64 { return c.output.Position }

// Now returns the clock, in milliseconds.
func (c *Context[K, Out]) Now() int64 { return c.sub.now }

// Emit hands a value to the sink. An error from the sink ends the job.
func (c *Context[K, Out]) Emit(value Out) {
	if c.sub.record == 0 {
		c.sub.failIn("emit", ErrNoKey)
	} else if c.sink != nil {
		c.output.Value = value
		if err := c.sink.Write(&c.output); err != nil {
			c.sub.failIn("sink", err)
		}
	}
}

func (s *Subtask) failIn(what string, err error) { _ = s.fail(fmt.Errorf("%s: %w", what, err)) }

// A worker is the typed half of a subtask: its operator and its sink.
type worker[In, K, Out any] struct {
	Context[K, Out]
	keyBy     Selector[In, K]
	operator  Operator[In, K, Out]
	onTimer   func(*Context[K, Out], int64) error
	lookahead lookahead
	keyGroups int
	records   int64
	inRecord  bool

	_ [64]byte // keeps another worker's fields off this cache line
}

// runLocked runs work with the subtask's lock held. If that fails, the error says where:
// at the current record if there is one, and otherwise in what.
func (w *worker[In, K, Out]) runLocked(what string, work func() error) error {
	s := w.sub
	s.progress.Working.Add(1)
	defer s.progress.Working.Add(-1)
	s.lock()
	defer s.unlock()
	if err := s.stopped(); err != nil {
		return err
	}
	err := catchPanic(work)
	if err == nil && s.err == nil {
		return nil
	}
	_, located := s.fail(err).(*Error) //nolint:errorlint // only the outermost counts
	if !located && s.ctx.Err() == nil {
		if w.inRecord {
			what = w.describeRecord()
		}
		s.err = &Error{s.index, what, s.err}
	}
	return s.err
}

func (w *worker[In, K, Out]) describeRecord() string {
	kind := "record"
	if w.output.Timer {
		kind = "timer at"
	}
	return fmt.Sprintf("%s %d, key %s", kind, w.Position(), display.Quote(fmt.Sprint(w.Key())))
}

func (w *worker[In, K, Out]) open(job *Job[In, K, Out]) error {
	return w.runLocked("open", func() error {
		w.sub.opening = true
		defer func() { w.sub.opening = false }()
		if job.Sink != nil {
			w.sink = job.Sink(w.sub.index)
		}
		if job.OnOpen != nil {
			job.OnOpen(w.sub)
		}
		w.operator = job.Operator()
		return cmp.Or(w.operator.Open(w.sub), w.bindTimers())
	})
}

// handle processes a batch and moves the clock to its end. If a checkpoint follows
// the batch, the goroutine that writes it is added to helpers.
func (w *worker[In, K, Out]) handle(b *batch[In, K], helpers *sync.WaitGroup) error {
	err := w.runLocked("between records", func() error {
		start := time.Now()
		if err := w.processAll(b.records); err != nil {
			return err
		}
		if len(b.records) >= window {
			w.sub.updateBatchSize(len(b.records), time.Since(start))
		}
		if err := w.fireTimers(b.now); err != nil {
			return err
		}
		w.sub.now = b.now
		if err := w.sub.marker.reach(b.end); err != nil {
			return err
		}
		w.sub.clockMoved()
		if w.sink == nil {
			return nil
		}
		return w.sink.Flush()
	})
	if err != nil || b.barrier == nil {
		return err
	}
	return w.runLocked("checkpoint", func() error { return w.save(b.barrier, helpers) })
}

func (w *worker[In, K, Out]) processAll(records []envelope[In, K]) error {
	defer w.sub.endBatch()
	for len(records) > 0 {
		keys, err := w.encodeKeys(records)
		if err != nil {
			return err
		}
		coming, err := w.lookahead.withDueTimers(w.sub, records[len(keys)-1].now)
		if err != nil {
			return err
		}
		if err := w.sub.beginBatch(len(keys), coming); err != nil {
			return err
		}
		if err := w.process(records[:len(keys)], keys); err != nil {
			return err
		}
		records = records[len(keys):]
	}
	return nil
}

func (w *worker[In, K, Out]) process(records []envelope[In, K], keys [][]byte) error {
	s := w.sub
	for i := range records {
		e := &records[i]
		if s.marker.next <= e.position {
			if err := s.marker.reach(e.position); err != nil {
				return err
			}
		}
		// These include any that the last record set for the past, which fire at its
		// time, since the clock has not moved yet.
		if s.nextTimer <= e.now {
			if err := w.fireTimers(e.now); err != nil {
				return err
			}
		}
		if s.mustPause() {
			if err := s.pause(); err != nil {
				return err
			}
		}
		w.setCurrent(e.key, e.position, false)
		w.records++
		s.progress.Advanced.Set()
		s.key = keys[i]
		s.now = e.now
		s.begin()
		if err := w.operator.Process(&w.Context, e.record); err != nil || s.err != nil {
			return s.fail(err)
		}
		s.record = 0
		w.inRecord = false
		if (e.position-s.sampling.from)&s.sampling.mask == 0 && s.sampling.hook != nil {
			s.sampling.hook(e.position)
		}
	}
	return nil
}

// setCurrent says which record or timer is being handled, for outputs and errors.
func (w *worker[In, K, Out]) setCurrent(key K, position int64, timer bool) {
	w.output.Key = key
	w.output.Position = position
	w.output.Timer = timer
	w.inRecord = true
}

// end closes state after a timer or an inspection, given the operator's error.
func (w *worker[In, K, Out]) end(err error) error {
	if err != nil || w.sub.err != nil {
		return w.sub.fail(err)
	}
	w.sub.record = 0
	w.inRecord = false
	return nil
}

func (w *worker[In, K, Out]) flush() error {
	return w.runLocked("flush", w.sub.flush)
}
