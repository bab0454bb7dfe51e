package store

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/jsondup"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// A savedFailure is a failure's file. Its problem, timeline and stacks are for people.
type savedFailure struct {
	Promise   promise.Promise `json:"promise"`
	Situation string          `json:"situation"`
	Problem   string          `json:"problem"`
	Timeline  []string        `json:"timeline,omitempty"`
	Stacks    string          `json:"stacks,omitempty"`
	Case      scenario.Case   `json:"case"`
	Flaky     bool            `json:"flaky,omitempty"`
	// Traits are those that the case was made for. The first release did not save them.
	Traits *scenario.Traits `json:"traits,omitempty"`
}

// Encode implements [campaign.Subject].
func (s *Subject) Encode(f *campaign.Failure[scenario.Case]) (name string, data []byte, err error) {
	v := f.Violation
	saved := savedFailure{
		Promise: v.Promise, Situation: v.Situation, Problem: v.Problem, Stacks: v.Detail,
		Case: f.Case, Flaky: f.Flaky, Traits: &s.Traits,
	}
	for _, m := range v.Timeline {
		saved.Timeline = append(saved.Timeline, fmt.Sprintf("%-14s %s", m.When(), strings.TrimSpace(m.Item+" "+m.Text)))
	}
	data, err = json.MarshalIndent(saved, "", " ")
	return v.Name(), append(data, '\n'), err
}

// Load implements [campaign.Subject].
func (s *Subject) Load(path string) ([]campaign.Saved[scenario.Case], error) {
	var f savedFailure
	if err := readJSON(path, &f); err != nil {
		return nil, err
	}
	if f.Promise == "" {
		return nil, fmt.Errorf("%s is not a saved failure of a store", path)
	}
	if err := f.Case.CheckSize(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	shows := verdict.Violation{Promise: f.Promise, Situation: f.Situation}
	saved := campaign.Saved[scenario.Case]{Case: f.Case, Shows: shows.Name(), Tries: 10}
	// A seed does not fix the order of goroutines.
	if f.Flaky || f.Case.Concurrent() {
		saved.Tries = 300
	}
	if f.Case.RealTime > 0 {
		saved.Tries = 3 // each takes seconds
	}
	// A case for other traits may do what the store has since been declared not to take.
	if f.Traits != nil && *f.Traits != s.Traits {
		saved.Obsolete = "it was saved for other traits; remove " + path
	}
	return []campaign.Saved[scenario.Case]{saved}, nil
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := jsondup.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
