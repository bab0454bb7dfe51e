package keyed_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/keystress/keystress/engines/keyed"
)

// The jobs of these tests take numbers, each its own key and time.
type (
	job     = keyed.Job[int64, int64, int64]
	record  = keyed.Context[int64, int64]
	process = func(*record, int64) error
)

func self[T any](v T) T { return v }

// An operator is made of a function that declares state and returns Process.
type operator struct {
	open    func(*keyed.Subtask) process
	process process
}

func (o *operator) Open(s *keyed.Subtask) error {
	o.process = o.open(s)
	return nil
}

func (o *operator) Process(c *record, n int64) error { return o.process(c, n) }

func newJob(records int64, open func(*keyed.Subtask) process) job {
	return job{
		Source: &counter{end: records}, KeyBy: keyed.ByInt64(self[int64]), Time: self[int64],
		Operator: func() keyed.Operator[int64, int64, int64] { return &operator{open: open} },
	}
}

type counter struct{ next, end int64 }

func (c *counter) Read(_ context.Context, records []int64) (n int, _ error) {
	for ; n < len(records); n++ {
		if c.next == c.end {
			return n, io.EOF
		}
		records[n] = c.next
		c.next++
	}
	return n, nil
}

// sourceFunc is a source made of a function.
type sourceFunc func(context.Context, []int64) (int, error)

func (f sourceFunc) Read(ctx context.Context, records []int64) (int, error) { return f(ctx, records) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
