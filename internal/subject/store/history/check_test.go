package history

import (
	"slices"
	"testing"
	"time"

	"github.com/keystress/keystress/internal/subject/store/scenario"
)

// during places a call between two orders, at one instant.
func during(start, end int64, at time.Duration, c Call) *Call {
	c.Start = Moment{start, at}
	c.End = Moment{end, at}
	return &c
}

// Runs of real stores cannot place overlaps exactly, so these histories do.
func TestCheck(t *testing.T) {
	set := func(value string) Call { return Call{Op: scenario.Set, Entry: Entry{"k", value}, TTL: 10} }
	hit := func(value string) Call { return Call{Op: scenario.Get, Entry: Entry{"k", value}, Found: true} }
	miss := Call{Op: scenario.Get, Key: "k"}
	remove := Call{Op: scenario.Delete, Key: "k"}
	emptyScan := Call{Op: scenario.Scan}
	touch := Call{Op: scenario.Touch, Key: "k", TTL: 100}
	evicted := Call{Op: scenario.Evicted, Entry: Entry{"k", "old"}}
	keeps := scenario.Traits{OverwriteKeepsDeadline: true}
	update := func(start, end int64, old, value string) []*Call {
		read := during(start, end, 0, Call{Op: scenario.Update, Entry: Entry{"k", old}, Found: true})
		wrote := during(start, end, 0, set(value))
		wrote.Read = read
		return []*Call{read, wrote}
	}
	failed := func(c Call) *Call {
		c.Start, c.End, c.Failure = Moment{Order: 3}, Never, "error"
		return &c
	}
	for _, test := range []struct {
		name   string
		traits scenario.Traits
		after  []*Call // a set of "old" at time 0, between orders 1 and 2
		want   []string
	}{
		{name: "old value during a set", after: []*Call{during(3, 6, 0, set("new")), during(4, 5, 0, hit("old"))}},
		{name: "new value during a set", after: []*Call{during(3, 6, 0, set("new")), during(4, 5, 0, hit("new"))}},
		{
			name: "nothing during a set", after: []*Call{during(3, 6, 0, set("new")), during(4, 5, 0, miss)},
			want: []string{"retention/get/new-key"},
		},
		{
			name: "old value after a set", after: []*Call{during(3, 4, 0, set("new")), during(5, 6, 0, hit("old"))},
			want: []string{"latest-write/get"},
		},
		{
			name: "value before its set", after: []*Call{during(3, 4, 0, hit("new")), during(5, 6, 0, set("new"))},
			want: []string{"isolation/get"},
		},
		{
			name:  "either of two overlapping sets",
			after: []*Call{during(3, 5, 0, set("a")), during(4, 6, 0, set("b")), during(7, 8, 0, hit("a"))},
		},
		{
			name:  "unordered calls",
			after: []*Call{during(3, 3, 0, remove), during(3, 3, 0, hit("old")), during(3, 3, 0, miss)},
		},
		{
			name: "value after a delete", after: []*Call{during(3, 4, 0, remove), during(5, 6, 0, hit("old"))},
			want: []string{"deletion/get"},
		},
		{name: "either answer at the deadline", after: []*Call{during(3, 4, 10, hit("old")), during(5, 6, 10, miss)}},
		{
			name: "late and early", after: []*Call{during(3, 4, 9, miss), during(5, 6, 11, hit("old"))},
			want: []string{"retention/get/new-key", "ttl-visibility/get/new-key"},
		},
		{
			name: "renewed", traits: scenario.Traits{TouchOnGet: true},
			after: []*Call{during(3, 4, 9, hit("old")), during(5, 6, 18, hit("old"))},
		},
		{
			name: "not renewed", traits: scenario.Traits{TouchOnGet: true},
			after: []*Call{during(3, 4, 9, hit("old")), during(5, 6, 18, miss)},
			want:  []string{"retention/get/new-key"},
		},
		{
			name: "scan misses a key", after: []*Call{during(3, 4, 0, emptyScan), during(5, 6, 0, hit("old"))},
			want: []string{"scans/scan/missed"},
		},
		{
			name: "scan misses a lost key", after: []*Call{during(3, 4, 0, emptyScan), during(5, 6, 0, miss)},
			want: []string{"retention/get/new-key"},
		},
		{
			name:  "scan misses a key being overwritten",
			after: []*Call{during(3, 6, 0, emptyScan), during(4, 5, 0, set("new"))},
			want:  []string{"scans/scan/overwritten"},
		},
		{
			name:  "scan misses a key being deleted and set",
			after: []*Call{during(3, 8, 0, emptyScan), during(4, 5, 0, remove), during(6, 7, 0, set("new"))},
		},
		{
			name:  "scan misses an expired key being set",
			after: []*Call{during(3, 6, 11, emptyScan), during(4, 5, 11, set("new"))},
		},
		{name: "deadline kept", traits: keeps, after: []*Call{during(3, 4, 9, set("new")), during(5, 6, 11, miss)}},
		{
			name: "deadline kept but early", traits: keeps,
			after: []*Call{during(3, 4, 5, set("new")), during(5, 6, 9, miss)},
			want:  []string{"retention/get/overwrite"},
		},
		{
			name: "passed deadline kept", traits: keeps,
			after: []*Call{during(3, 4, 11, set("new")), during(5, 6, 12, miss)},
			want:  []string{"retention/get/over-expired"},
		},
		{
			name:  "touched",
			after: []*Call{during(3, 4, 9, touch), during(5, 6, 108, hit("old")), during(7, 8, 110, miss)},
		},
		{
			name: "touch ignored", after: []*Call{during(3, 4, 9, touch), during(5, 6, 11, miss)},
			want: []string{"retention/get/touched"},
		},
		{
			name: "touch revives", after: []*Call{during(3, 4, 11, touch), during(5, 6, 12, hit("old"))},
			want: []string{"ttl-visibility/get/touched"},
		},
		{
			name:  "touch beside a set",
			after: []*Call{during(3, 6, 0, touch), during(4, 5, 0, set("new")), during(7, 8, 11, miss)},
		},
		{name: "updates in turn", after: slices.Concat(update(3, 6, "a", "b"), update(4, 5, "old", "a"))},
		{
			name: "updates of one value", after: slices.Concat(update(3, 6, "old", "b"), update(4, 5, "old", "a")),
			want: []string{"latest-write/lost-update"},
		},
		{
			name:  "set after an update",
			after: append(update(3, 6, "old", "a"), during(4, 5, 0, set("new")), during(7, 8, 0, hit("new"))),
		},
		{
			name:  "update passes over a set",
			after: append(update(3, 6, "old", "a"), during(4, 5, 0, set("new")), during(7, 8, 0, hit("a"))),
			want:  []string{"latest-write/lost-update"},
		},
		{
			name:  "eviction told late",
			after: []*Call{during(3, 4, 0, miss), during(5, 5, 0, evicted)},
		},
		{
			name: "failed set takes effect late",
			after: []*Call{
				failed(set("late")), during(4, 5, 0, hit("old")), during(6, 7, 0, remove),
				during(8, 9, 50, hit("late")),
			},
		},
		{name: "failed delete", after: []*Call{failed(remove), during(4, 5, 0, hit("old")), during(6, 7, 0, miss)}},
		{
			name: "failed set loses the key", after: []*Call{failed(set("late")), during(4, 5, 0, miss)},
			want: []string{"retention/get/new-key"},
		},
	} {
		findings, _ := Check(test.traits, append([]*Call{during(1, 2, 0, set("old"))}, test.after...))
		var got []string
		for _, finding := range findings {
			got = append(got, finding.Name())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: found %v, want %v", test.name, got, test.want)
		}
	}
}

func TestAStallExcusesOnlyAJanitorsLateness(t *testing.T) {
	calls := []*Call{
		during(1, 2, 0, Call{Op: scenario.Set, Entry: Entry{"k", "v"}, TTL: time.Second}),
		during(3, 4, 5*time.Second, Call{Op: scenario.Get, Entry: Entry{"k", "v"}, Found: true}),
	}
	for _, test := range []struct {
		linger, stalledUntil time.Duration
		want                 int
	}{{time.Second, 4 * time.Second, 0}, {time.Second, 2 * time.Second, 1}, {0, 5 * time.Second, 1}} {
		findings, _ := Check(scenario.Traits{RealClock: true, Linger: test.linger}, calls, Stall{0, test.stalledUntil})
		if len(findings) != test.want {
			t.Errorf("%+v: found %v", test, findings)
		}
	}
}
