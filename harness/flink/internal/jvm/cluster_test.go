package jvm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// endedCluster is a cluster whose job ends in a state at once, but whose cached
// graph still shows it running until it has been asked for a few times.
func endedCluster(state string) http.HandlerFunc {
	current := map[string]string{
		"GET /overview":          `{"flink-version": "2.2.0"}`,
		"GET /config":            `{"refresh-interval": 1}`,
		"GET /jobmanager/config": `[{"key": "execution.checkpointing.dir", "value": "file:/checkpoints"}]`,
		"POST /jobs":             `{}`,
		"PATCH job":              `{}`,
		"GET job/status":         `{"status": "` + state + `"}`,
	}
	const staleGraph = `{"state": "RUNNING", "exceptionHistory": {"entries": [{"stacktrace": "an earlier failure"}]}}`
	freshGraph := `{"state": "` + state + `", "exceptionHistory": {"entries": [{"stacktrace": "the last failure"}]},
		"counts": {"completed": 7}}`
	var asked atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		route := r.URL.Path
		if idAndRest, ok := strings.CutPrefix(route, "/jobs/"); ok {
			route = "job" + idAndRest[len(NewJobID()):]
		}
		switch reply, ok := current[r.Method+" "+route]; {
		case ok:
			fmt.Fprint(w, reply)
		case asked.Add(1) <= 2:
			fmt.Fprint(w, staleGraph)
		default:
			fmt.Fprint(w, freshGraph)
		}
	}
}

// submitTo submits a job with credentials in the user information and in the query.
func submitTo(t *testing.T, handler http.HandlerFunc) (Checkpoints, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	jar := filepath.Join(t.TempDir(), "a.jar")
	if err := os.WriteFile(jar, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	url := "http://SECRET-user:SECRET%2Fword@" + server.Listener.Addr().String() + "?key=SECRET-token"
	cluster, err := (&Installation{Version: "2.2.1", Adapter: jar}).Connect(t.Context(), Address{URL: url}, 1)
	if err != nil {
		return Checkpoints{}, err
	}
	defer cluster.Close()
	job, err := cluster.Submit(t.Context(), Submission{ID: NewJobID(), Graph: jar, ClassPath: []string{jar}})
	if err != nil {
		return Checkpoints{}, err
	}
	if err := job.Follow(t.Context()); err != nil {
		return Checkpoints{}, errors.Join(err, job.Cancel(t.Context()))
	}
	return job.Checkpoints(t.Context())
}

func TestACachedGraphIsNotTakenForTheLast(t *testing.T) {
	run, err := submitTo(t, endedCluster("FINISHED"))
	if err != nil || run.Completed != 7 {
		t.Errorf("got %+v and error %v", run, err)
	}
	_, err = submitTo(t, endedCluster("FAILED"))
	wantError(t, err, "has failed: the last failure")
}

func TestEveryRequestHasTheCredentials(t *testing.T) {
	cluster := endedCluster("FAILED")
	_, err := submitTo(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if user != "SECRET-user" || password != "SECRET/word" || r.FormValue("key") != "SECRET-token" {
			t.Errorf("%s %s came from %q with the password %q", r.Method, r.URL, user, password)
		}
		if r.Method == http.MethodPatch && r.FormValue("mode") != "cancel" {
			t.Errorf("%s lacks its own query", r.URL)
		}
		cluster(w, r)
	})
	wantError(t, err, "has failed")
}

func echo(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	return strings.Join([]string{user, password, r.Header.Get("Authorization"), r.RequestURI}, ",")
}

func refuseWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string][]string{"errors": {echo(r)}})
	}
}

func TestNoErrorHoldsCredentials(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"500 Internal Server Error xxxxx": refuseWith(http.StatusInternalServerError),
		ErrUnauthorized.Error():           refuseWith(http.StatusUnauthorized),
		"EOF":                             func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"runs Flink": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"flink-version": %q}`, echo(r))
		},
		"malformed HTTP": func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprintln(conn, echo(r))
				conn.Close()
			}
		},
		// This is the same server by another name.
		"redirects to another host": func(w http.ResponseWriter, r *http.Request) {
			host := strings.Replace(r.Host, "127.0.0.1", "localhost", 1)
			http.Redirect(w, r, "http://"+host+r.RequestURI, http.StatusFound)
		},
	} {
		_, err := submitTo(t, handler)
		wantError(t, err, want)
		for ; err != nil; err = errors.Unwrap(err) {
			const inBase64 = "U0VDUkVU"
			if strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), inBase64) {
				t.Errorf("got error %v", err)
			}
		}
	}
}
