// Package backendtest tests the backends that exist only in keystress's own tests and examples.
package backendtest

import (
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/campaign/gotest"
	"github.com/keystress/keystress/internal/subject/backend"
)

// Quick is properties.TestBackend without the large cases, which take most of its time.
func Quick(t *testing.T, open engines.Factory) {
	t.Helper()
	plan := gotest.Plan{Settings: gotest.Read(t), Cases: 40, ShortCases: 40, Corpus: t.TempDir()}
	gotest.Test(t, backend.Subject{Backend: open, Dir: t.TempDir(), Short: true}, plan)
}
