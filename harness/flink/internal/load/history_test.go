package load

import "testing"

// Each record adds an item. The subtasks report at other moments, and one is restored on the way.
func TestHistoriesAreEvenAndBounded(t *testing.T) {
	subtasks := make([]censuses, 2)
	count := func(subtask int, from, to, every int64) {
		for records := from; records <= to; records += every {
			subtasks[subtask].add(census{records: records, States: []stateSize{{Name: "seen", Items: records}}})
		}
	}
	count(0, 10, 30_000, 10)
	subtasks[0].add(census{records: 40_000}) // this one is from just before the failure
	count(0, 20_000, 60_000, 10)
	count(1, 8000, 40_000, 8000)
	sizes := histories("dedup", subtasks, 100_000, 0)[0].Sizes
	if len(subtasks[0]) > maxCensuses || len(sizes) != maxSizes {
		t.Errorf("got %d censuses and %d sizes", len(subtasks[0]), len(sizes))
	}
	for i, size := range sizes {
		if want := int64(i+1) * 1000; size.Events != want || size.Items != want {
			t.Errorf("size %d is %+v, want %d events and items", i, size, want)
		}
	}
}
