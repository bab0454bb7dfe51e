package checkpoint

import (
	"bytes"
	"io"
)

// A Store is where a job's checkpoints go.
type Store interface {
	// Save calls write with somewhere to write the checkpoint at a position. If
	// that succeeds it publishes the checkpoint, and otherwise leaves no trace.
	Save(position int64, write func(io.Writer) error) error
}

// Memory is a [Store] for tests, which keeps the latest checkpoint.
type Memory struct{ latest []byte }

// Save implements [Store].
func (m *Memory) Save(_ int64, write func(io.Writer) error) error {
	var buffer bytes.Buffer
	if err := write(&buffer); err != nil {
		return err
	}
	m.latest = buffer.Bytes()
	return nil
}

// Latest returns the bytes of the latest checkpoint, or nil.
func (m *Memory) Latest() []byte { return m.latest }
