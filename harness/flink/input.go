package flink

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/harness/internal/feed"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// An input is a run's events, which Flink may ask for several times.
type input struct {
	config harness.Config
	// described has the hot keys and the cautions of the longest pass that has been closed.
	described reports.Result
}

func newInput(c harness.Config) *input {
	return &input{config: c, described: reports.Result{Run: new(reports.Run)}}
}

// paced returns the part of a [load.Input] that the configuration gives.
func paced[K loadgen.Key](c harness.Config) load.Input[K] {
	return load.Input[K]{Events: c.Load.Events, Rate: c.Rate, Duration: c.Duration, Progress: c.Progress}
}

// A pass is one reading of an input, as fast as it will go.
type pass[K loadgen.Key] struct {
	*feed.Feed[K]
	input *input
}

func openPass[K loadgen.Key](in *input) (pass[K], error) {
	c := in.config
	c.Rate, c.Duration = 0, 0
	events, err := feed.Open[K](c, nil)
	return pass[K]{events, in}, err
}

func (p pass[K]) Close() error {
	if described := &p.input.described; p.Events() >= described.Events {
		*described = reports.Result{Run: &reports.Run{Events: p.Events()}}
		p.Describe(described.Run)
		p.Caution(described)
	}
	return p.Feed.Close()
}

// rereadable returns a trace that can be opened again, as a pipe cannot.
func rereadable(t *harness.Trace, dir string) (*harness.Trace, error) {
	if t == nil || !t.Once {
		return t, nil
	}
	pipe, err := t.Open()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	file, err := os.Create(filepath.Join(dir, "input"))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, pipe)
	err = errors.Join(err, file.Close())
	if err != nil {
		return nil, fmt.Errorf("keep a copy of the input: %w", err)
	}
	return &harness.Trace{Open: func() (io.ReadCloser, error) { return os.Open(file.Name()) }, Options: t.Options}, nil
}
