package fault

import (
	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/checkpointfile"
	"github.com/keystress/keystress/properties/promise"
)

// limitFaults are limits that a backend has and the contract has not. Each takes one size
// of a case beyond the usual, or two subtasks far apart, to show.
var limitFaults = []*Fault{
	{
		Name:     "value-length-has-16-bits",
		About:    "a value's length is kept in 16 bits",
		CaughtBy: anyWrongAnswer,
		inTable: func(t *table) {
			t.changePuts(func(_, _ []byte, item *engines.Item) bool {
				item.Value = item.Value[:uint16(len(item.Value))]
				return true
			})
		},
	},
	{
		Name:     "table-number-has-8-bits",
		About:    "tables are numbered in a byte, so what is written to a 257th is lost",
		CaughtBy: anyWrongAnswer,
		inTable: func(t *table) {
			number := len(t.backend.tables)
			t.changePuts(func(_, _ []byte, _ *engines.Item) bool { return number == int(uint8(number)) })
		},
	},
	{
		Name:     "restore-stops-at-128-groups",
		About:    "a restore loads only the first 128 key groups",
		CaughtBy: only(promise.Checkpoints),
		inRestore: func(*checkpointfile.Header, int) itemFilter {
			return func(group int, _ *checkpointfile.Item) bool { return group < 128 }
		},
	},
	{
		Name:     "large-checkpoint-cut-short",
		About:    "a checkpoint ends after 2,048 items",
		CaughtBy: only(promise.Checkpoints),
		inSave: func(bool, int) itemFilter {
			items := 0
			return func(int, *checkpointfile.Item) bool {
				items++
				return items <= 2048
			}
		},
	},
	{
		Name:     "late-snapshot-is-stale",
		About:    "a snapshot misses what was written after another subtask had taken its own and gone on",
		CaughtBy: only(promise.Checkpoints),
		inTable:  staleWhenOvertaken,
	},
}

func staleWhenOvertaken(t *table) {
	missed := new(addressSet)
	saved := false
	t.changePuts(func(key, field []byte, _ *engines.Item) bool {
		if saved {
			t.backend.wentOn.Store(true)
		} else if t.backend.wentOn.Load() {
			missed.add(at(key, field))
		}
		return true
	})
	t.changeSnapshots(func() { saved = true }, func(a address, item *engines.Item) {
		if missed.has(a) {
			item.Value = nil
		}
	})
}
