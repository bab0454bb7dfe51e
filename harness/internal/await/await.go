// Package await lets an interrupt end a wait that takes no context.
package await

import (
	"context"
	"time"
)

// Call gives up on a call when the context is done. Nothing can stop a call that
// waits for the other end of a pipe, so its goroutine stays until the process ends.
func Call[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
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

// Sleep waits for some time. If ctx is done first, it returns the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
