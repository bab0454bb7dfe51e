package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

func TestLoadRefusesAnEditThatCannotBeMeant(t *testing.T) {
	f := &failure{
		Violation: &verdict.Violation{Promise: promise.NoHang},
		Case:      scenario.Case{Steps: []scenario.Step{{Op: scenario.Set, Key: 1}}},
	}
	_, saved, err := new(Subject).Encode(f)
	if err != nil {
		t.Fatal(err)
	}
	for edit, want := range map[string]string{
		`"key": 1, "Key": 2`:                 `member "key" is given twice, once as "Key", in "case/steps/0"`,
		`"more": 100000, "padding": 1048576`: "past the limit of 1 GiB",
	} {
		path := filepath.Join(t.TempDir(), "edited.json")
		if err := os.WriteFile(path, []byte(strings.Replace(string(saved), `"key": 1`, edit, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := new(Subject).Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s, got %v; want %s", edit, err, want)
		}
	}
}

func TestACaseForOtherTraitsIsObsolete(t *testing.T) {
	exact, coarse := new(Subject), &Subject{Traits: scenario.Traits{Resolution: time.Second}}
	f := &failure{Violation: &verdict.Violation{Promise: promise.Retention, Situation: "get"}}
	if err := campaign.Save(exact, f, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	for s, want := range map[*Subject]bool{exact: false, coarse: true} {
		saved, err := s.Load(f.File)
		if err != nil || (saved[0].Obsolete != "") != want {
			t.Errorf("with %+v: got %+v, %v", s.Traits, saved, err)
		}
	}
}

func TestGeneratedCasesAreWithinTheLimit(t *testing.T) {
	traits := scenario.Traits{ReclaimWithin: time.Minute, CallsInScan: true, Durable: true}
	for i := range 1000 {
		c, err := scenario.Generate(t.Context(), scenario.Profile{Traits: traits, Pauses: true}, i, int64(i))
		if err == nil {
			err = c.CheckSize()
		}
		if err != nil {
			t.Fatalf("case %d: %v", i, err)
		}
	}
}
