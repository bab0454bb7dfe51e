//go:build unix

package cli_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/keystress/keystress/harness/cli"
)

func TestOneInterruptEndsTheWaitForAFIFO(t *testing.T) {
	for _, args := range [][]string{{"run", "--input"}, {"report"}, {"replay"}} {
		t.Run(args[0], func(t *testing.T) {
			fifo := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			// A writer frees the abandoned open, or a command that would otherwise hang.
			release := func() {
				if writer, err := os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
					_ = writer.Close()
				}
			}
			defer release()
			hung := time.AfterFunc(10*time.Second, release)
			ctx, interrupt := context.WithCancel(t.Context())
			time.AfterFunc(100*time.Millisecond, interrupt)

			status := withStandIn.Run(ctx, append(args, fifo), cli.Streams{Out: io.Discard, Err: io.Discard})
			if inTime := hung.Stop(); !inTime || status != 130 {
				t.Errorf("status %d; ended before a writer came: %t", status, inTime)
			}
		})
	}
}
