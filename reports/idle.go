package reports

import (
	"fmt"

	"github.com/keystress/keystress/internal/display"
)

// An IdleState is what one state keeps for a key, on average, once the key has been
// idle past its timers and TTLs.
type IdleState struct {
	State       string  `json:"state"`
	Kind        string  `json:"kind"`
	TTLMillis   int64   `json:"ttl_ms,omitempty"`
	ItemsPerKey float64 `json:"items_per_key"`
	BytesPerKey float64 `json:"bytes_per_key"`
}

func (s IdleState) String() string {
	return fmt.Sprintf("for an idle key, %s (%s) keeps %s",
		display.Quote(s.State), display.Declared(s.Kind, s.TTLMillis), s.kept())
}

func (s IdleState) kept() string {
	if s.ItemsPerKey == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%s bytes in %s item(s)", display.Count(s.BytesPerKey), display.Count(s.ItemsPerKey))
}

func idleTable(states []IdleState) Table {
	t := Table{Title: "What an idle key keeps", Header: []string{"state", "declared as", "keeps"}}
	for _, s := range states {
		t.Rows = append(t.Rows, []string{s.State, display.Declared(s.Kind, s.TTLMillis), s.kept()})
	}
	return t
}
