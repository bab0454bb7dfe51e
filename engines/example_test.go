package engines_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/subject/backend/backendtest"
)

// A mapBackend is the whole contract on a Go map, written to be read, not to be fast.
type mapBackend struct{}

func openMaps(context.Context, engines.Options) (engines.Backend, error) { return mapBackend{}, nil }

func (mapBackend) Table(engines.TableSpec) (engines.Table, error) {
	return &mapTable{entries: map[string][]engines.Entry{}}, nil
}

func (mapBackend) Usage() engines.Usage { return engines.Usage{} }
func (mapBackend) Close() error         { return nil }

// A mapTable has no index: each item is its own hint, at its present stamp.
type mapTable struct {
	// mu keeps writes from Due, the only call that overlaps others.
	mu      sync.Mutex
	entries map[string][]engines.Entry // by key, in the order of their fields
}

// find returns a key's entries, and where field is or would be among them.
func (t *mapTable) find(key, field []byte) (entries []engines.Entry, i int, found bool) {
	entries = t.entries[string(key)]
	i, found = slices.BinarySearchFunc(entries, field, func(e engines.Entry, f []byte) int {
		return bytes.Compare(e.Field, f)
	})
	return entries, i, found
}

func (t *mapTable) Get(key, field []byte) (engines.Item, bool, error) {
	if entries, i, found := t.find(key, field); found {
		return entries[i].Item, true, nil
	}
	return engines.Item{}, false, nil
}

func (t *mapTable) First(key []byte, into *engines.Entry) (bool, error) {
	return entryAt(t.entries[string(key)], 0, into), nil
}

func (t *mapTable) Next(key, after []byte, into *engines.Entry) (bool, error) {
	entries, i, found := t.find(key, after)
	if found {
		i++
	}
	return entryAt(entries, i, into), nil
}

func entryAt(entries []engines.Entry, i int, into *engines.Entry) bool {
	if i < len(entries) {
		*into = entries[i]
	}
	return i < len(entries)
}

func (t *mapTable) Keys(yield func(key []byte) bool) error {
	for key := range t.entries {
		if !yield([]byte(key)) {
			break
		}
	}
	return nil
}

func (t *mapTable) Put(key, field []byte, item engines.Item) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	item.Value = bytes.Clone(item.Value)
	if entries, i, found := t.find(key, field); found {
		entries[i].Item = item
	} else {
		t.entries[string(key)] = slices.Insert(entries, i, engines.Entry{Field: bytes.Clone(field), Item: item})
	}
	return nil
}

func (t *mapTable) Delete(key, field []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch entries, i, found := t.find(key, field); {
	case found && len(entries) == 1:
		delete(t.entries, string(key))
	case found && i == 0: // cleanup's usual case, which need not move the rest
		t.entries[string(key)] = entries[1:]
	case found:
		t.entries[string(key)] = slices.Delete(entries, i, i+1)
	}
	return nil
}

func (t *mapTable) Due(cutoff int64, yield func(engines.Hint) bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, entries := range t.entries {
		for _, e := range entries {
			if e.Stamp <= cutoff && !yield(engines.Hint{Key: []byte(key), Field: e.Field, Stamp: e.Stamp}) {
				return nil
			}
		}
	}
	return nil
}

func (*mapTable) Refile(engines.Hint) error           { return nil }
func (*mapTable) Flush() error                        { return nil }
func (*mapTable) Snapshot() (engines.Snapshot, error) { return nil, errors.ErrUnsupported }

// Your own test calls properties.TestBackend, which goes on to large cases.
func TestMapBackend(t *testing.T) { backendtest.Quick(t, openMaps) }

func ExampleBackend() {
	backend, _ := openMaps(context.Background(), engines.Options{})
	defer backend.Close()
	table, _ := backend.Table(engines.TableSpec{Name: "clicks", Fields: true, TTL: 100})
	_ = table.Put([]byte("north"), []byte("map"), engines.Item{Value: []byte("1"), Stamp: 10})
	_ = table.Put([]byte("north"), []byte("fares"), engines.Item{Value: []byte("2"), Stamp: 20})
	_ = engines.Walk(table, true, func(key []byte, entry *engines.Entry) error {
		fmt.Printf("%s %s=%s at %d\n", key, entry.Field, entry.Value, entry.Stamp)
		return nil
	})
	// Output:
	// north fares=2 at 20
	// north map=1 at 10
}
