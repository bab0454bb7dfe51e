package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/keystress/keystress/loadgen"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type event = loadgen.Event[string]

// pipe hides the Seek method of a reader.
type pipe struct{ io.Reader }

func open(tb testing.TB, r io.Reader, opts Options) *Reader {
	tb.Helper()
	reader, err := NewReader(r, opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := reader.Close(); err != nil {
			tb.Error(err)
		}
	})
	return reader
}

// readAll returns the events before the end or an error.
func readAll(tb testing.TB, r *Reader) ([]event, error) {
	var all []event
	for {
		var events [3]event
		n, err := r.Read(tb.Context(), events[:])
		all = append(all, events[:n]...)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return all, err
		}
	}
}

// show prints events as "time key field value", joined by " | ".
func show(events []event) string {
	var shown []string
	for _, e := range events {
		shown = append(shown, fmt.Sprintf("%d %s %s %d", e.Time, e.Key, e.Field, e.Value))
	}
	return strings.Join(shown, " | ")
}

func wantEvents(t *testing.T, r *Reader, want string) {
	t.Helper()
	if events, err := readAll(t, r); err != nil || show(events) != want {
		t.Errorf("got %q, %v\nwant %q", show(events), err, want)
	}
}

func wantRowError(t *testing.T, r *Reader, line int, cause string) {
	t.Helper()
	_, err := readAll(t, r)
	rowErr, ok := errors.AsType[*RowError](err)
	if !ok || rowErr.Line != line || !strings.Contains(err.Error(), cause) || len(err.Error()) > 400 {
		t.Errorf("got %.500v\nwant a short error on line %d with %q", err, line, cause)
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text) // a bytes.Buffer does not fail
	_ = w.Close()
	return out.String()
}

func zstded(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func cols(names ...string) []string { return names }
