package cli

import (
	"bytes"
	"context"
	"io"
)

// An interruptible writer gives up when its context is done, so that Ctrl-C works
// while a pager is not reading. Nothing can stop the write itself, whose
// goroutine then stays until the process ends.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if i.ctx.Err() != nil {
		return 0, context.Cause(i.ctx)
	}
	done, own := make(chan error, 1), bytes.Clone(p)
	go func() {
		_, err := i.w.Write(own)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return 0, err
		}
		return len(p), nil
	case <-i.ctx.Done():
		return 0, context.Cause(i.ctx)
	}
}
