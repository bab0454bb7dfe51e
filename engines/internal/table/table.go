// Package table implements [engines.Table] on pools, once for the backend in
// memory and those on disk. They differ only in whether a pool has a backing.
package table

import (
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/forest"
	"github.com/keystress/keystress/engines/internal/pool"
)

// A cache's shares of the budget. Hints are used mostly at their two ends.
const (
	itemShares = 7
	hintShares = 1
)

// A Set is the tables of one backend.
type Set struct {
	budget  pool.Budget
	backing func() pool.Backing

	mu     sync.Mutex
	tables []*table
}

// NewSet returns a set whose tables hold at most memory bytes. Backing gives
// each pool its own backing, or nil.
func NewSet(memory int64, backing func() pool.Backing) *Set {
	return &Set{budget: pool.Budget{Limit: memory}, backing: backing}
}

// Table implements [engines.Backend].
func (s *Set) Table(spec engines.TableSpec) (engines.Table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := newTable(spec, pool.New(&s.budget, itemShares, s.backing()))
	if spec.TTL > 0 {
		t.hints = &hints{tree: forest.New(pool.New(&s.budget, hintShares, s.backing()))}
	}
	s.tables = append(s.tables, t)
	return t, nil
}

// Usage implements [engines.Backend].
func (s *Set) Usage() engines.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	usage := engines.Usage{MemoryBytes: s.budget.Held()}
	for _, t := range s.tables {
		usage.Items += t.items.Load()
		usage.Bytes += t.bytes.Load()
	}
	return usage
}

// values is what a forest and [singles] have in common.
type values interface {
	Get(key, field []byte) (value []byte, found bool, err error)
	Put(key, field, head, tail []byte) error
	Delete(key, field []byte) error
	Keys(yield func(key []byte) bool) error
	Flush() error
}

// A stamped item is stored behind its stamp and the stamp of its hint. The
// second lets Delete remove the hint, so that hints never outnumber items.
const stampsSize = 16

func stampOf(stored []byte) int64 { return int64(binary.LittleEndian.Uint64(stored)) }
func filedAt(stored []byte) int64 { return int64(binary.LittleEndian.Uint64(stored[8:])) }

type table struct {
	spec     engines.TableSpec
	pool     *pool.Pool
	values   values
	forest   *forest.Forest // nil without fields
	hints    *hints         // nil without stamps
	headSize int
	head     [stampsSize]byte
	scratch  []byte

	items, bytes atomic.Int64
}

func newTable(spec engines.TableSpec, p *pool.Pool) *table {
	t := &table{spec: spec, pool: p, values: singles{p}}
	if spec.Fields {
		t.forest = forest.New(p)
		t.values = t.forest
	}
	if spec.TTL > 0 {
		t.headSize = stampsSize
	}
	return t
}

var errShort = fmt.Errorf("%w: its store cut a value short", engines.ErrContract)

func (t *table) stored(key, field []byte) ([]byte, bool, error) {
	stored, found, err := t.values.Get(key, field)
	if found && len(stored) < t.headSize {
		return nil, false, errShort
	}
	return stored, found, err
}

func (t *table) item(stored []byte) engines.Item {
	if t.headSize == 0 {
		return engines.Item{Value: stored}
	}
	return engines.Item{Value: stored[stampsSize:], Stamp: stampOf(stored)}
}

func (t *table) Get(key, field []byte) (engines.Item, bool, error) {
	stored, found, err := t.stored(key, field)
	if !found {
		return engines.Item{}, false, err
	}
	return t.item(stored), true, nil
}

func (t *table) Put(key, field []byte, item engines.Item) error {
	old, found, err := t.stored(key, field)
	if err != nil {
		return err
	}
	filed := item.Stamp
	switch {
	case !found && t.hints != nil:
		if err := t.hints.add(key, field, filed); err != nil {
			return err
		}
	case t.hints != nil:
		filed = filedAt(old)
	}
	if !found {
		t.count(1, len(key)+len(field)+len(item.Value))
	} else if growth := t.headSize + len(item.Value) - len(old); growth != 0 {
		t.count(0, growth)
	}
	return t.write(key, field, item, filed)
}

func (t *table) write(key, field []byte, item engines.Item, filed int64) error {
	binary.LittleEndian.PutUint64(t.head[:], uint64(item.Stamp))
	binary.LittleEndian.PutUint64(t.head[8:], uint64(filed))
	return t.values.Put(key, field, t.head[:t.headSize], item.Value)
}

func (t *table) count(items, bytes int) {
	t.items.Add(int64(items))
	t.bytes.Add(int64(bytes))
}

func (t *table) Delete(key, field []byte) error {
	old, found, err := t.stored(key, field)
	if !found {
		return err
	}
	if t.hints != nil {
		if err := t.hints.remove(key, field, filedAt(old)); err != nil {
			return err
		}
	}
	t.count(-1, t.headSize-len(key)-len(field)-len(old))
	return t.values.Delete(key, field)
}

func (t *table) First(key []byte, into *engines.Entry) (bool, error) {
	return t.from(key, nil, false, into)
}

func (t *table) Next(key, after []byte, into *engines.Entry) (bool, error) {
	return t.from(key, after, true, into)
}

func (t *table) from(key, field []byte, exclusive bool, into *engines.Entry) (bool, error) {
	field, stored, err := t.forest.From(key, field, exclusive)
	if field == nil {
		return false, err
	}
	if len(stored) < t.headSize {
		return false, errShort
	}
	into.Field, into.Item = field, t.item(stored)
	return true, nil
}

func (t *table) Prefetch(keys [][]byte) error {
	switch {
	case !t.pool.WantsPrefetch():
	case t.forest != nil:
		t.forest.Prefetch(keys)
	default:
		t.pool.Prefetch(keys)
	}
	return nil
}

func (t *table) Keys(yield func(key []byte) bool) error { return t.values.Keys(yield) }

func (t *table) Due(cutoff int64, yield func(engines.Hint) bool) error {
	return t.hints.due(cutoff, yield)
}

func (t *table) Refile(h engines.Hint) error {
	stored, found, err := t.stored(h.Key, h.Field)
	if !found || filedAt(stored) == stampOf(stored) {
		return err
	}
	item := t.item(stored)
	if err := t.hints.remove(h.Key, h.Field, filedAt(stored)); err != nil {
		return err
	}
	if err := t.hints.add(h.Key, h.Field, item.Stamp); err != nil {
		return err
	}
	t.scratch = append(t.scratch[:0], item.Value...)
	item.Value = t.scratch
	return t.write(h.Key, h.Field, item, item.Stamp)
}

func (t *table) Flush() error {
	if t.hints != nil {
		if err := t.hints.flush(); err != nil {
			return err
		}
	}
	if err := t.values.Flush(); err != nil {
		return err
	}
	return t.pool.FlushBacking()
}

func (t *table) Snapshot() (engines.Snapshot, error) {
	p, closer, err := t.pool.Snapshot()
	if err != nil {
		return nil, err
	}
	return snapshot{newTable(t.spec, p), closer}, nil
}

type snapshot struct {
	engines.Reader
	close func() error
}

func (s snapshot) Close() error { return s.close() }
