// Package table implements [engines.Table] on pools, once for the backend in
// memory and those on disk. They differ only in whether a pool has a backing.
package table

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/forest"
	"github.com/keystress/keystress/engines/internal/pool"
)

// A stamped item is stored behind its stamp and the stamp of its hint. The
// second lets Delete remove the hint, so that hints never outnumber items.
const stampsSize = 16

func stampOf(stored []byte) int64 { return int64(binary.LittleEndian.Uint64(stored)) }
func filedAt(stored []byte) int64 { return int64(binary.LittleEndian.Uint64(stored[8:])) }

type table struct {
	spec     engines.TableSpec
	pool     *pool.Pool
	forest   *forest.Forest // nil without fields: the pool then holds each key's item as it is
	hints    *hints         // nil without stamps
	headSize int
	head     [stampsSize]byte
	scratch  []byte

	items, bytes atomic.Int64
	_            [64]byte // keeps another subtask's table off this cache line
}

func newTable(spec engines.TableSpec, p *pool.Pool) *table {
	t := &table{spec: spec, pool: p}
	if spec.Fields {
		t.forest = forest.New(p)
	}
	if spec.TTL > 0 {
		t.headSize = stampsSize
	}
	return t
}

var errShort = fmt.Errorf("%w: its store cut a value short", engines.ErrContract)

// stored comes before every write, as the pool needs.
func (t *table) stored(key, field []byte) (stored []byte, found bool, err error) {
	if t.forest != nil {
		stored, found, err = t.forest.Get(key, field)
	} else if err = t.pool.TidyIfNeeded(); err == nil {
		stored, found, err = t.pool.Get(key)
	}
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
	if found && t.forest == nil && len(old) == t.headSize+len(item.Value) && t.pool.Edit() {
		if copy(old[t.headSize:], item.Value); t.headSize > 0 {
			binary.LittleEndian.PutUint64(old, uint64(item.Stamp))
		}
		return nil
	}
	if !found {
		return t.create(key, field, item)
	}
	if growth := t.headSize + len(item.Value) - len(old); growth != 0 {
		t.count(0, growth)
	}
	var filed int64
	if t.hints != nil {
		filed = filedAt(old)
	}
	return t.write(key, field, item, filed)
}

// Load spares a restore a read of the store for each key that has no tree.
func (t *table) Load(key, field []byte, item engines.Item) error {
	if t.forest == nil {
		if err := t.pool.TidyIfNeeded(); err != nil {
			return err
		}
	}
	return t.create(key, field, item)
}

func (t *table) create(key, field []byte, item engines.Item) error {
	if t.hints != nil {
		if err := t.hints.add(key, field, item.Stamp); err != nil {
			return err
		}
	}
	t.count(1, len(key)+len(field)+len(item.Value))
	return t.write(key, field, item, item.Stamp)
}

func (t *table) write(key, field []byte, item engines.Item, filed int64) error {
	binary.LittleEndian.PutUint64(t.head[:], uint64(item.Stamp))
	binary.LittleEndian.PutUint64(t.head[8:], uint64(filed))
	if t.forest != nil {
		return t.forest.Put(key, field, t.head[:t.headSize], item.Value)
	}
	stored := t.pool.Resize(key, t.headSize+len(item.Value))
	copy(stored[copy(stored, t.head[:t.headSize]):], item.Value)
	return nil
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
	if t.forest != nil {
		return t.forest.Delete(key, field)
	}
	t.pool.Delete(key)
	return nil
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

func (t *table) Keys(yield func(key []byte) bool) error {
	if t.forest != nil {
		return t.forest.Keys(yield)
	}
	return t.pool.Keys(yield)
}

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
	flush := t.pool.Flush
	if t.forest != nil {
		flush = t.forest.Flush
	}
	if err := flush(); err != nil {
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
