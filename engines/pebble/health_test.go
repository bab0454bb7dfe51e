package pebble

import (
	"encoding/binary"
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/keystress/keystress/engines/ordered"
)

// Left to itself, Pebble retries a failed flush for ever and stalls the writer,
// and exits if its manifest cannot be written.
func TestFullDiskIsAnError(t *testing.T) {
	for _, failing := range []string{".sst", "MANIFEST"} {
		t.Run(failing, func(t *testing.T) {
			var full atomic.Bool
			fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
				if full.Load() && op.Kind == errorfs.OpFileWrite && strings.Contains(op.Path, failing) {
					return syscall.ENOSPC
				}
				return nil
			}))
			s, err := openStore(fs, "state", 1<<20)
			if err != nil {
				t.Fatal(err)
			}
			full.Store(true)
			for i := uint64(0); err == nil && i < 200_000; i++ {
				err = s.Write([]ordered.Write{{Key: binary.BigEndian.AppendUint64(nil, i), Value: make([]byte, 1000)}})
			}
			if err == nil || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
				t.Errorf("writing to a full disk gave %v", err)
			}
			if s.(ordered.Flusher).Flush() == nil {
				t.Error("a flush after the failure gave no error")
			}
			if _, _, getErr := s.Get(nil, []byte("any")); getErr == nil {
				t.Error("a read after the failure gave no error")
			}
			if closeErr := s.Close(); closeErr != nil && !errors.Is(closeErr, syscall.ENOSPC) {
				t.Log(closeErr)
			}
		})
	}
}
