package cli

import (
	"bytes"
	"context"
	"io"
)

// await gives up on a call when the context is done. Nothing can stop a call that
// waits for the other end of a pipe, so its goroutine stays until the process ends.
func await[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	var (
		done  = make(chan struct{})
		value T
		err   error
	)
	go func() {
		defer close(done)
		value, err = call()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// An interruptible writer lets Ctrl-C work while a pager is not reading.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	own := bytes.Clone(p) // the write may outlive this call
	return await(i.ctx, func() (int, error) { return i.w.Write(own) })
}
