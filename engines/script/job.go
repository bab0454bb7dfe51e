package script

import (
	"context"
	"io"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
)

// A Job runs a case on the keyed runtime. Its records are indexes of steps.
type Job = keyed.Job[int, string, struct{}]

// A tiny cache holds a few pages.
var cacheBytes = map[Cache]int64{TinyCache: 32 << 10, NoCache: engines.NoCache}

// NewJob returns the job that, when it is run, does what [Subject.Run] does.
func NewJob(c *Case, backend engines.Factory, handle Handler) Job {
	job := Job{
		Source:      &steps{count: len(c.Steps), batch: len(c.Steps)},
		KeyBy:       keyed.ByString(func(i int) string { return c.Steps[i].Key }),
		Time:        func(i int) int64 { return c.Steps[i].At },
		Operator:    func() keyed.Operator[int, string, struct{}] { return &operator{c: c, handle: handle} },
		Parallelism: c.Parallelism,
		Backend:     backend,
		Resources:   engines.Options{Cache: cacheBytes[c.Cache]},
		Cleanup:     keyed.OnRequest,
	}
	if c.Background {
		// The cleaner hears of the clock after each batch.
		job.Cleanup, job.Source = keyed.Background, &steps{count: len(c.Steps), batch: 4}
	}
	return job
}

type steps struct{ next, count, batch int }

func (s *steps) Read(_ context.Context, records []int) (int, error) {
	n := min(len(records), s.batch, s.count-s.next)
	for i := range n {
		records[i] = s.next + i
	}
	if s.next += n; s.next == s.count {
		return n, io.EOF
	}
	return n, nil
}
