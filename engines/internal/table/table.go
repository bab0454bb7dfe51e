package table

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/btree"
	"github.com/keystress/keystress/engines/internal/slabmap"
)

// A core is what tables with and without fields have in common.
type core struct {
	spec    engines.TableSpec
	records *slabmap.Map
	hints   *hints // nil without a TTL

	// With a TTL, an item's value is stored behind a head: its stamp and, except in a list, the stamp
	// of its hint. This is the head of the item that is being written, as a slice of stamps. Without a
	// TTL it is empty.
	head   []byte
	stamps [2 * stampSize]byte

	// The tally is published once a batch, since an atomic write costs as much as
	// the change that it counts.
	tally     struct{ items, bytes int64 }
	published struct{ items, bytes atomic.Int64 }
	inBatch   bool

	_ [64]byte // keeps another subtask's table off this cache line
}

const stampSize = 8

func stampOf(head []byte) int64     { return int64(binary.LittleEndian.Uint64(head)) }
func hintStampOf(head []byte) int64 { return stampOf(head[stampSize:]) }

func setStamp(head []byte, stamp int64)     { binary.LittleEndian.PutUint64(head, uint64(stamp)) }
func setHintStamp(head []byte, stamp int64) { setStamp(head[stampSize:], stamp) }

func newTable(c *core) engines.Table {
	if c.spec.TTL > 0 {
		c.head = c.stamps[:]
	}
	switch {
	case !c.spec.Fields:
		return &values{core: c}
	case c.spec.List && c.spec.TTL > 0:
		c.head = c.stamps[:stampSize]
		return &lists{maps{core: c, trees: btree.New(c.records, stampSize)}}
	default:
		return &maps{core: c, trees: btree.New(c.records, 0)}
	}
}

// item turns the result of a lookup into that of Get, by taking the head off the stored bytes.
func (c *core) item(stored []byte, err error) (_ engines.Item, found bool, _ error) {
	switch {
	case len(c.head) == 0 || stored == nil:
		return engines.Item{Value: stored}, stored != nil, err
	case len(stored) < len(c.head):
		return engines.Item{}, false, btree.ErrShort
	}
	return engines.Item{Value: stored[len(c.head):], Stamp: stampOf(stored)}, true, nil
}

// beforePut does the bookkeeping for an item that is to replace the stored bytes old, which are nil
// for a new item. It updates the counts, gives a new item its hint, and fills in the head.
func (c *core) beforePut(key, field, old []byte, item engines.Item) error {
	hintStamp := item.Stamp
	switch {
	case old == nil:
		c.count(1, len(key)+len(field)+len(item.Value))
		if c.hints != nil {
			if err := c.hints.add(key, field, hintStamp); err != nil {
				return err
			}
		}
	case len(old) < len(c.head):
		return btree.ErrShort
	default:
		c.count(0, len(c.head)+len(item.Value)-len(old))
		if c.hints != nil {
			hintStamp = hintStampOf(old)
		}
	}
	setStamp(c.stamps[:], item.Stamp)
	setHintStamp(c.stamps[:], hintStamp)
	return nil
}

// overwrite replaces an item by one of the same size.
func (c *core) overwrite(stored []byte, item engines.Item) {
	slabmap.Copy(stored[len(c.head):], item.Value)
	if len(c.head) > 0 {
		setStamp(stored, item.Stamp)
	}
}

// beforeDelete takes an item out of the counts and removes its hint.
func (c *core) beforeDelete(key, field, stored []byte) error {
	if len(stored) < len(c.head) {
		return btree.ErrShort
	}
	c.count(-1, len(c.head)-len(key)-len(field)-len(stored))
	if c.hints != nil {
		return c.hints.remove(key, field, hintStampOf(stored))
	}
	return nil
}

// refile moves an item's hint to its stamp.
func (c *core) refile(h engines.Hint, stored []byte) error {
	from := hintStampOf(stored)
	setHintStamp(stored, stampOf(stored))
	return c.hints.move(h.Key, h.Field, from, stampOf(stored))
}

func (c *core) Due(cutoff int64, yield func(engines.Hint) bool) error {
	return c.hints.due(cutoff, yield)
}

func (c *core) Size() (items, bytes int64) { return c.tally.items, c.tally.bytes }

func (c *core) BatchSize() int { return c.records.BatchSize() }

// beginBatch is BeginBatch, once the table has let go of its handles.
func (c *core) beginBatch(keys [][]byte) error {
	c.inBatch = true
	return c.records.Prefetch(keys)
}

func (c *core) EndBatch() {
	c.inBatch = false
	c.published.items.Store(c.tally.items)
	c.published.bytes.Store(c.tally.bytes)
}

func (c *core) count(items, bytes int) {
	c.tally.items += int64(items)
	c.tally.bytes += int64(bytes)
	if !c.inBatch {
		c.EndBatch()
	}
}

// flush flushes the hints, then the items by the given function, and last the store.
func (c *core) flush(items func() error) error {
	if c.hints != nil {
		if err := c.hints.flush(); err != nil {
			return err
		}
	}
	if err := items(); err != nil {
		return err
	}
	return c.records.FlushBacking()
}

func (c *core) Snapshot() (engines.Snapshot, error) {
	view, closer, err := c.records.Snapshot()
	if err != nil {
		return nil, err
	}
	return snapshot{newTable(&core{spec: c.spec, records: view}), closer}, nil
}

type snapshot struct {
	engines.Reader
	close func() error
}

func (s snapshot) Close() error { return s.close() }
