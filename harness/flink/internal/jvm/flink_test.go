package jvm

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// The tests on real Flink are in harness/flink.

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func homeWith(t *testing.T, jar string) string {
	home := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(home, "lib"), 0o777),
		os.WriteFile(filepath.Join(home, "lib", jar), nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestFindSaysWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for home, want := range map[string]string{
		"":                                   `FLINK_HOME is not set; run "make flink"`,
		t.TempDir():                          "has no flink-dist jar",
		homeWith(t, "flink-dist-2.20.0.jar"): "has flink-dist-2.20.0.jar",
		homeWith(t, "flink-dist-2.2.1.jar"):  "no java on PATH",
	} {
		t.Setenv("FLINK_HOME", home)
		_, err := Find(t.Context())
		wantError(t, err, want)
		if !errors.Is(err, ErrNotInstalled) {
			t.Errorf("%v is not ErrNotInstalled", err)
		}
	}
}

func TestRootCause(t *testing.T) {
	trace := "Outer: a\n\tat x\nCaused by: Middle\n\tat y\nCaused by: Inner: b\n\tat z\n"
	if got := rootCause(trace); got != "Inner: b" {
		t.Errorf("got %q", got)
	}
}

func TestUnfitClustersAreRefused(t *testing.T) {
	const fit = `{"flink-version": "2.2.0", "slots-total": 4, "slots-available": 4}`
	for want, overview := range map[string]string{
		"not that of Flink's REST API": "<html>",
		`runs Flink "1.20.1"`:          strings.Replace(fit, "2.2.0", "1.20.1", 1),
		"1 free slots":                 strings.Replace(fit, "4}", "1}", 1),
		"execution.checkpointing.dir":  fit,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, map[string]string{"/overview": overview, "/jobmanager/config": "[]"}[r.URL.Path])
		}))
		_, err := (&Installation{Version: "2.2.0"}).Connect(t.Context(), Address{URL: server.URL}, 2)
		wantError(t, err, want)
		server.Close()
	}
	wantError(t, Address{URL: "jobmanager"}.Validate(), "is not a URL")
	wantError(t, Address{URL: "http://127.0.0.1", Events: "0.0.0.0:9000"}.Validate(), "TaskManagers can connect to")
}

func TestCasesAreRefusedOrRestricted(t *testing.T) {
	loop := script.Step{Op: script.Entries, Body: []script.Step{{Op: script.Sweep}, {Op: script.Get}}}
	for want, c := range map[string]*script.Case{
		`op "sweep"`:  {Steps: []script.Step{loop}},
		"no settings": {Fail: &script.Failure{}},
	} {
		wantError(t, refuse(c), want)
		if err := refuse(Restrict(c)); err != nil {
			t.Errorf("once restricted: %v", err)
		}
	}
}

// Sorting must not mend a loop: a repeated entry and a wrong get stay as they were.
func TestLoopsAreSortedAndNothingElse(t *testing.T) {
	c := &script.Case{States: []script.State{{Kind: probe.MapKind}}}
	loop := &script.Step{Op: script.Entries, Each: script.EachGet}
	fields := []string{"c", "a", "c", "b"}
	gets := int64(0)
	sorted := inOrder(c, loop, func(call script.Call) (a script.Answer, _ error) {
		switch {
		case call.Op == script.Next && len(fields) > 0:
			a = script.Answer{Found: true, Field: fields[0]}
			fields = fields[1:]
		case call.Op == script.Get:
			gets++
			a = script.Answer{Found: true, Value: gets}
		}
		return a, nil
	})
	var got string
	err := script.Execute(c, loop, func(call script.Call) (script.Answer, error) {
		a, err := sorted(call)
		if call.Op == script.Get {
			got += call.Field + a.Spell(probe.MapKind, call.Op)
		}
		return a, err
	}, nil)
	if want := "a2b4c1c3"; err != nil || got != want {
		t.Errorf("got %q and error %v, want %q", got, err, want)
	}
}
