package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/await"
	"github.com/keystress/keystress/harness/internal/settings"
)

// config returns the configuration that a command's flags describe.
func (in *invocation) config(flags settings.CommandFlags) (harness.Config, error) {
	c, err := flags.Config(in.environment())
	if err != nil {
		return c, err
	}
	return c, shareCredentials(&c.ExternalOptions)
}

func (in *invocation) environment() settings.Environment {
	return settings.Environment{
		Workload: in.findWorkload,
		Backend:  in.findBackend,
		Fault:    findFault,
		Trace:    in.trace,
		FlinkJob: in.flinkJob,
		Given:    func(flag string) bool { return in.given(flag) != "" },
	}
}

// trace returns the trace in a file, or on standard input for "-".
func (in *invocation) trace(path string) *harness.Trace {
	if path == "-" {
		return &harness.Trace{Open: func() (io.ReadCloser, error) { return io.NopCloser(in.In), nil }, Once: true}
	}
	open := func() (io.ReadCloser, error) {
		// Opening a FIFO waits for its writer.
		return await.Call(in.ctx, func() (io.ReadCloser, error) { return os.Open(path) })
	}
	info, err := os.Stat(path)
	special := err == nil && !info.Mode().IsRegular()
	// A name such as /dev/stdin may stand for a regular file, but not in another process.
	device := slices.Contains([]string{"/dev", "/dev/fd"}, filepath.Dir(path))
	return &harness.Trace{Open: open, Once: special || device}
}
