package ordered_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/ordered"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/subject/backend"
	"github.com/keystress/keystress/internal/subject/backend/backendtest"
	"github.com/keystress/keystress/internal/verdict"
)

// A mapStore is the plainest store there is. It has no snapshots.
type mapStore struct {
	mu     sync.Mutex
	values map[string][]byte
	sorted []string // the keys; nil after a write
}

func (s *mapStore) Get(dst, key []byte) ([]byte, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, found := s.values[string(key)]
	return append(dst, value...), found, nil
}

func (s *mapStore) Write(writes []ordered.Write) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sorted = nil
	for i, w := range writes {
		if i > 0 && bytes.Compare(writes[i-1].Key, w.Key) >= 0 {
			return errors.New("the writes are not sorted")
		}
		s.values[string(w.Key)] = bytes.Clone(w.Value)
		if w.Delete {
			delete(s.values, string(w.Key))
		}
	}
	return nil
}

func (s *mapStore) Scan(from, to []byte, yield func(key, value []byte) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sorted == nil {
		s.sorted = slices.Sorted(maps.Keys(s.values))
	}
	first, _ := slices.BinarySearch(s.sorted, string(from))
	for _, key := range s.sorted[first:] {
		if key >= string(to) || !yield([]byte(key), s.values[key]) {
			break
		}
	}
	return nil
}

func (s *mapStore) Close() error { return nil }

func over(wrap func(*mapStore) ordered.Store) engines.Factory {
	return func(ctx context.Context, options engines.Options) (engines.Backend, error) {
		return ordered.Open(ctx, options, func(context.Context, string, int64) (ordered.Store, error) {
			return wrap(&mapStore{values: map[string][]byte{}}), nil
		})
	}
}

func plain(s *mapStore) ordered.Store { return s }

func TestBackend(t *testing.T) { backendtest.Quick(t, over(plain)) }

// A faultyStore changes what reaches a store, or comes back from it.
type faultyStore struct {
	*mapStore
	write func([]ordered.Write) []ordered.Write
	found func(value []byte) bool
	upTo  func(to []byte) []byte
	fail  func() error
}

func (s faultyStore) Get(dst, key []byte) ([]byte, bool, error) {
	if s.fail != nil {
		if err := s.fail(); err != nil {
			return nil, false, err
		}
	}
	value, found, err := s.mapStore.Get(dst, key)
	return value, found && (s.found == nil || s.found(value)), err
}

func (s faultyStore) Write(writes []ordered.Write) error {
	if s.fail != nil {
		if err := s.fail(); err != nil {
			return err
		}
	}
	if s.write != nil {
		writes = s.write(slices.Clone(writes))
	}
	return s.mapStore.Write(writes)
}

func (s faultyStore) Scan(from, to []byte, yield func(key, value []byte) bool) error {
	if s.upTo != nil {
		to = s.upTo(to)
	}
	return s.mapStore.Scan(from, to, yield)
}

// A multiStore finds many keys at once, and counts how it is read.
type multiStore struct {
	*mapStore
	gets, getAlls *int
}

func (s multiStore) Get(dst, key []byte) ([]byte, bool, error) {
	*s.gets++
	return s.mapStore.Get(dst, key)
}

func (s multiStore) GetAll(keys [][]byte, yield func([]byte, bool) bool) error {
	for i, key := range keys {
		if i > 0 && bytes.Compare(keys[i-1], key) >= 0 {
			return errors.New("the keys are not sorted")
		}
		value, found, _ := s.mapStore.Get(nil, key)
		if !yield(value, found) {
			break
		}
	}
	*s.getAlls++
	return nil
}

func TestReadingAheadSparesTheStore(t *testing.T) {
	const stored = 100_000
	var gets, getAlls int
	backend, table := openTable(t, over(func(s *mapStore) ordered.Store { return multiStore{s, &gets, &getAlls} }),
		engines.Options{Dir: t.TempDir(), Cache: 1 << 20}, engines.TableSpec{})
	defer backend.Close()
	for i := range stored {
		key := fmt.Append(nil, i)
		if table.Put(key, nil, engines.Item{Value: key}) != nil {
			t.Fatal("a write failed")
		}
		if i == 10 && table.Flush() != nil { // which must not settle the size of the filter
			t.Fatal("a flush failed")
		}
	}
	if gets > stored/4 {
		t.Errorf("%d new keys took %d reads", stored, gets)
	}
	var keys [][]byte
	for i := range 2000 {
		keys = append(keys, fmt.Append(nil, i*7919%(2*stored)/2*2))
	}
	batcher := table.(engines.Batcher)
	if err := batcher.BeginBatch(keys); err != nil {
		t.Fatal(err)
	}
	gets = 0
	for _, key := range keys {
		n, _ := strconv.Atoi(string(key))
		item, found, err := table.Get(key, nil)
		if err != nil || found != (n < stored) || found && !bytes.Equal(item.Value, key) {
			t.Fatalf("key %s gave %q, %t, %v", key, item.Value, found, err)
		}
	}
	batchSize := batcher.(engines.BatchSizer).BatchSize()
	if gets > len(keys)/50 || getAlls == 0 || batchSize < len(keys) {
		t.Errorf("after %d calls of GetAll, the batch took %d of Get, and the table wants %d keys at once",
			getAlls, gets, batchSize)
	}
}

// A lossyStore never finds the last of many keys.
type lossyStore struct{ *mapStore }

func (s lossyStore) GetAll(keys [][]byte, yield func([]byte, bool) bool) error {
	for i, key := range keys {
		if value, found, _ := s.Get(nil, key); !yield(value, found && i < len(keys)-1) {
			break
		}
	}
	return nil
}

// firstViolation returns what a campaign finds in a backend, or nil.
func firstViolation(t *testing.T, open engines.Factory) *verdict.Violation {
	t.Helper()
	subject := backend.Subject{Backend: open, Dir: t.TempDir()}
	c, err := campaign.New(subject, campaign.Settings{FailFast: true, ShrinkBudget: 1})
	if err == nil {
		err = c.Search(t.Context(), campaign.Length{Cases: 1000})
	}
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Failures()) == 0 {
		return nil
	}
	return c.Failures()[0].Violation
}

func TestSuiteUsesGetAll(t *testing.T) {
	if firstViolation(t, over(func(s *mapStore) ordered.Store { return lossyStore{s} })) == nil {
		t.Error("the fault survived")
	}
}

// The cache must not hide the store from the suite.
func TestSuiteSeesThroughTheCache(t *testing.T) {
	const slowToFind = "a batch loses its 64th write"
	for name, faulty := range map[string]faultyStore{
		"deletes are lost": {write: func(w []ordered.Write) []ordered.Write {
			return slices.DeleteFunc(w, func(w ordered.Write) bool { return w.Delete })
		}},
		slowToFind: {write: func(w []ordered.Write) []ordered.Write {
			return slices.Delete(w, min(63, len(w)), min(64, len(w)))
		}},
		"an empty value is absent": {found: func(value []byte) bool { return len(value) > 0 }},
		"a scan has no end":        {upTo: func([]byte) []byte { return []byte("\xff") }},
		"a scan finds nothing":     {upTo: func([]byte) []byte { return nil }},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name == slowToFind {
				t.Skip("it takes many cases to make so long a batch")
			}
			open := over(func(s *mapStore) ordered.Store {
				faulty.mapStore = s
				return faulty
			})
			if firstViolation(t, open) == nil {
				t.Error("the fault survived")
			}
		})
	}
}

func openTable(
	t *testing.T, open engines.Factory, options engines.Options, spec engines.TableSpec,
) (engines.Backend, engines.Table) {
	t.Helper()
	backend, err := open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	table, err := backend.Table(spec)
	if err != nil {
		t.Fatal(err)
	}
	return backend, table
}

func TestEveryStoreErrorSurfaces(t *testing.T) {
	errStore := errors.New("the store failed")
	for failAt, fired := 1, true; fired; failAt++ {
		calls := 0
		fired = false
		backend, table := openTable(t, over(func(s *mapStore) ordered.Store {
			return faultyStore{mapStore: s, fail: func() error {
				calls++
				if calls == failAt {
					fired = true
					return errStore
				}
				return nil
			}}
		}), engines.Options{Dir: t.TempDir(), Cache: engines.NoCache}, engines.TableSpec{Fields: true, TTL: 1})
		err := exercise(table)
		if fired != errors.Is(err, errStore) {
			t.Fatalf("with call %d of %d failing, the table gave %v", failAt, calls, err)
		}
		if err := backend.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// exercise uses every method on a map of several pages.
func exercise(table engines.Table) (err error) {
	key := []byte("k")
	for i := 0; i < 6 && err == nil; i++ {
		err = table.Put(key, []byte{byte(i % 5)}, engines.Item{Value: make([]byte, 3000), Stamp: int64(i)})
	}
	for _, use := range []func() error{
		func() error { return table.Refile(engines.Hint{Key: key, Field: []byte{0}}) },
		func() error { return table.Due(9, func(engines.Hint) bool { return true }) },
		func() error { return table.Delete(key, []byte{2}) },
		func() error { return engines.Walk(table, true, func([]byte, *engines.Entry) error { return nil }) },
		table.Flush,
	} {
		if err == nil {
			err = use()
		}
	}
	return err
}

func TestCacheKeepsHotKeysWithinItsBound(t *testing.T) {
	const cache, keys = 256 << 10, 100_000
	dir := t.TempDir()
	backend, table := openTable(t, over(plain), engines.Options{Dir: dir, Cache: cache}, engines.TableSpec{})
	for i := range keys {
		for _, key := range []string{"hot", fmt.Sprint(i)} {
			if err := table.Put([]byte(key), nil, engines.Item{Value: make([]byte, 20)}); err != nil {
				t.Fatal(err)
			}
		}
		// It may be over by what one call has just allocated.
		if i%1000 == 0 && backend.Usage().MemoryBytes > cache*3/2 {
			t.Fatalf("after %d keys, a cache of %d bytes holds %d", i, cache, backend.Usage().MemoryBytes)
		}
	}
	if u := backend.Usage(); u.Items != keys+1 || u.StoreWrites > keys || u.StoreWrites < keys*9/10 {
		t.Errorf("usage is %+v; want each cold key written once, and the hot one never", u)
	}
	if err := backend.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("Close left %v", left)
	}
}
