package gotest

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/verdict"
)

func (r *tester[C]) corpusTest() string { return "corpus" + r.Call.Suffix() }

func (r *tester[C]) replayCorpus(t *testing.T) {
	paths, err := campaign.Corpus(r.Corpus)
	if err != nil {
		t.Fatal(err)
	}
	if len(paths) == 0 {
		t.Skip("no cases in " + r.Corpus)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { r.replayFile(t, path, true) })
	}
}

func (r *tester[C]) replayFile(t *testing.T, path string, inCorpus bool) {
	t.Helper()
	cases, err := r.subject.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var failures []*campaign.Failure[C]
	for _, saved := range cases {
		if inCorpus && saved.Obsolete != "" {
			t.Skip("not run: " + saved.Obsolete)
		}
		if r.campaign.Halted() != "" && len(failures) == 0 {
			t.Skip("not run: " + r.campaign.Halted()) // an earlier subtest has failed for that
		}
		failures = append(failures, r.replayCase(t, path, saved)...)
	}
	if len(failures) == 0 {
		return
	}
	for _, f := range failures {
		if inCorpus {
			f.Replay = r.replayFromCorpus(f)
		}
	}
	r.reportFailures(t, "", failures, func(v *verdict.Violation) string {
		if v.Situation == "" {
			return ""
		}
		return v.Name()
	})
}

func (r *tester[C]) replayCase(t *testing.T, path string, saved campaign.Saved[C]) []*campaign.Failure[C] {
	t.Helper()
	title := cmp.Or(saved.Title, path)
	outcome, failures, err := r.campaign.Replay(r.ctx, path, saved)
	switch {
	case err != nil:
		t.Fatalf("case %.80q: %v", title, err)
	case len(failures) > 0 && saved.Title != "":
		t.Logf("case %.80q breaks %s", title, failures[0].Violation.Name())
	case outcome.Unreached != "":
		t.Errorf("case %.80q is inconclusive: %s", title, outcome.Unreached)
	}
	return failures
}
