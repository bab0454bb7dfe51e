package cli

import (
	"bytes"
	"context"
	"io"

	"github.com/keystress/keystress/harness/internal/await"
)

// An interruptible writer lets Ctrl-C work while a pager is not reading.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	own := bytes.Clone(p) // the write may outlive this call
	return await.Call(i.ctx, func() (int, error) { return i.w.Write(own) })
}
