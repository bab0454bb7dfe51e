package runner

import (
	"bytes"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/script"
)

// Strict holds a backend to the contract on the lifetime of bytes, outside a case.
func Strict(open engines.Factory) engines.Factory {
	return (&caseRun{c: new(script.Case)}).strictly(open)
}

// strictly holds both sides to the contract on the lifetime of bytes: whatever
// either may no longer use is overwritten at once, not just by bad luck.
func (t *caseRun) strictly(open engines.Factory) engines.Factory {
	return engines.WrapTables(open, func(table engines.Table) engines.Table {
		strict := &strictTable{Table: table, caseRun: t}
		t.tables = append(t.tables, strict)
		if pager, ok := table.(engines.Pager); ok {
			return strictPager{strict, pager}
		}
		return strict
	})
}

// A strictTable passes on copies of all bytes, and overwrites them when their life ends.
// It implements the optional interfaces itself, so that their bytes are treated alike.
type strictTable struct {
	engines.Table
	caseRun      *caseRun
	in, out      copySet
	reuses       int
	longestValue int
	census       census

	// found holds the items of the latest search, and whether each has been
	// written since.
	mu    sync.Mutex
	found map[address]bool
}

// An address stands for a key and a field. It is only for a witness, so hashes will do.
type address [2]uint64

func addressOf(key, field []byte) address { return address{xxh3.Hash(key), xxh3.Hash(field)} }

// A copySet holds copies of bytes, which are valid until it poisons them.
type copySet struct {
	copies [][]byte
	// unused is memory for the next copies. None is used twice, or a backend that has
	// kept a key might find it right again.
	unused []byte
}

func (c *copySet) copy(b []byte) []byte {
	const chunk = 512
	if len(b) >= len(c.unused) {
		c.unused = make([]byte, max(len(b), chunk))
	}
	copied := c.unused[:len(b):len(b)]
	c.unused = c.unused[len(b):]
	copy(copied, b)
	c.copies = append(c.copies, copied)
	return copied
}

var poison = bytes.Repeat([]byte{0xdd}, 4096)

func (c *copySet) poison() {
	for _, b := range c.copies {
		for len(b) > 0 {
			b = b[copy(b, poison):]
		}
	}
	c.copies = c.copies[:0]
}

// start ends the life of the last call's results. It comes before the arguments
// are copied, since those may not be results either.
func (t *strictTable) start() { t.out.poison() }

func (t *strictTable) end() {
	t.in.poison()
	t.reuses++
	t.caseRun.progress.Add(1)
}

func (t *strictTable) Get(key, field []byte) (engines.Item, bool, error) {
	t.start()
	defer t.end()
	item, found, err := t.Table.Get(t.in.copy(key), t.in.copy(field))
	item.Value = t.out.copy(item.Value)
	t.census.count(found, key, field, item.Value)
	return item, found, err
}

func (t *strictTable) Put(key, field []byte, item engines.Item) error {
	t.start()
	defer t.end()
	t.mu.Lock()
	if _, ok := t.found[addressOf(key, field)]; ok {
		t.found[addressOf(key, field)] = true
	}
	t.mu.Unlock()
	t.longestValue = max(t.longestValue, len(item.Value))
	item.Value = t.in.copy(item.Value)
	return t.Table.Put(t.in.copy(key), t.in.copy(field), item)
}

func (t *strictTable) Delete(key, field []byte) error {
	t.start()
	defer t.end()
	return t.Table.Delete(t.in.copy(key), t.in.copy(field))
}

func (t *strictTable) First(key []byte, into *engines.Entry) (bool, error) {
	t.start()
	defer t.end()
	defer t.copyEntry(into)
	*into = engines.Entry{}
	found, err := t.Table.First(t.in.copy(key), into)
	t.census.count(found, key, into.Field, into.Value)
	return found, err
}

func (t *strictTable) Next(key, after []byte, into *engines.Entry) (bool, error) {
	t.start()
	defer t.end()
	defer t.copyEntry(into)
	*into = engines.Entry{}
	found, err := t.Table.Next(t.in.copy(key), t.in.copy(after), into)
	t.census.count(found, key, into.Field, into.Value)
	return found, err
}

// A strictPager is the strictTable of a table that gives pages.
type strictPager struct {
	*strictTable
	pager engines.Pager
}

func (t strictPager) Page(key, after []byte, page []engines.Entry) (n int, more bool, err error) {
	t.start()
	defer t.end()
	clear(page)
	if after != nil {
		after = t.in.copy(after)
	}
	n, more, err = t.pager.Page(t.in.copy(key), after, page)
	for i := range n {
		t.copyEntry(&page[i])
	}
	return n, more, err
}

func (t *strictTable) copyEntry(e *engines.Entry) {
	e.Field, e.Value = t.out.copy(e.Field), t.out.copy(e.Value)
}

func (t *strictTable) Due(cutoff int64, yield func(engines.Hint) bool) error {
	var hints copySet
	found := map[address]bool{}
	err := t.Table.Due(cutoff, func(h engines.Hint) bool {
		defer hints.poison()
		found[addressOf(h.Key, h.Field)] = false
		return yield(engines.Hint{Key: hints.copy(h.Key), Field: hints.copy(h.Field), Stamp: h.Stamp})
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.found = found
	return err
}

func (t *strictTable) Refile(h engines.Hint) error {
	t.start()
	defer t.end()
	t.mu.Lock()
	if t.found[addressOf(h.Key, h.Field)] {
		t.caseRun.witness(hazard.WriteRacedSweep)
	}
	t.mu.Unlock()
	return t.Table.Refile(engines.Hint{Key: t.in.copy(h.Key), Field: t.in.copy(h.Field), Stamp: h.Stamp})
}

func (t *strictTable) Load(key, field []byte, item engines.Item) error {
	t.start()
	defer t.end()
	item.Value = t.in.copy(item.Value)
	return t.Table.(engines.Loader).Load(t.in.copy(key), t.in.copy(field), item)
}

func (t *strictTable) BeginBatch(keys [][]byte) error {
	t.start()
	defer t.in.poison()
	copies := make([][]byte, len(keys))
	for i, key := range keys {
		copies[i] = t.in.copy(key)
	}
	return t.Table.(engines.Batcher).BeginBatch(copies)
}

// BatchSize asks the table, as the runtime would, but gives the case's own size, so that
// its batches are the same on every backend.
func (t *strictTable) BatchSize() int {
	t.start()
	t.Table.(engines.BatchSizer).BatchSize()
	return t.caseRun.c.Batch
}

func (t *strictTable) EndBatch() {
	t.start()
	t.Table.(engines.Batcher).EndBatch()
}

func (t *strictTable) Flush() error {
	t.start()
	return t.Table.Flush()
}
