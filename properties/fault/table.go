package fault

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/keystress/keystress/engines"
)

// A backend hands out tables with a fault in them, and holds what they share.
type backend struct {
	engines.Backend
	ctx    context.Context // ends the goroutines that a fault blocks or leaks
	fault  *Fault
	tables []*table

	scratch [64]byte
	counter int
	wentOn  atomic.Bool // some subtask has written since its snapshot
}

func (b *backend) Table(spec engines.TableSpec) (engines.Table, error) {
	inner, err := b.Backend.Table(spec)
	if err != nil {
		return nil, err
	}
	return engines.WrapTable(inner, func(behind engines.Table) engines.Table {
		t := &table{backend: b, spec: spec, latest: math.MinInt64}
		t.use(behind)
		b.fault.inTable(t)
		b.tables = append(b.tables, t)
		return t
	}), nil
}

// A table calls the functions in its fields, which start as the real table's methods.
// [engines.WrapTable] sends the runtime's pages through first and next, and its loads through put.
type table struct {
	backend *backend
	spec    engines.TableSpec
	real    engines.Table
	latest  int64 // the highest stamp written, which is all that a table knows of the clock

	get      func(key, field []byte) (engines.Item, bool, error)
	put      func(key, field []byte, item engines.Item) error
	delete   func(key, field []byte) error
	first    func(key []byte, into *engines.Entry) (bool, error)
	next     func(key, after []byte, into *engines.Entry) (bool, error)
	keys     func(yield func([]byte) bool) error
	due      func(cutoff int64, yield func(engines.Hint) bool) error
	refile   func(engines.Hint) error
	flush    func() error
	snapshot func() (engines.Snapshot, error)

	// failure is from a call that a fault has made for its own purposes. It is
	// passed on, or every fault would be caught just for losing errors.
	failure error
}

func (t *table) use(r engines.Table) {
	t.real = r
	t.get = r.Get
	t.put = r.Put
	t.delete = r.Delete
	t.first = r.First
	t.next = r.Next
	t.keys = r.Keys
	t.due = r.Due
	t.refile = r.Refile
	t.flush = r.Flush
	t.snapshot = r.Snapshot
}

// succeeded keeps an error to be passed on, and reports whether there was none.
func (t *table) succeeded(err error) bool {
	t.failure = cmp.Or(t.failure, err)
	return err == nil
}

func (t *table) result(err error) error { return cmp.Or(err, t.failure) }

func (t *table) Get(key, field []byte) (engines.Item, bool, error) {
	item, found, err := t.get(key, field)
	return item, found, t.result(err)
}

func (t *table) Put(key, field []byte, item engines.Item) error {
	t.latest = max(t.latest, item.Stamp)
	return t.result(t.put(key, field, item))
}

func (t *table) First(key []byte, e *engines.Entry) (bool, error) {
	found, err := t.first(key, e)
	return found, t.result(err)
}

func (t *table) Next(key, after []byte, e *engines.Entry) (bool, error) {
	found, err := t.next(key, after, e)
	return found, t.result(err)
}

func (t *table) Delete(key, field []byte) error      { return t.result(t.delete(key, field)) }
func (t *table) Refile(h engines.Hint) error         { return t.result(t.refile(h)) }
func (t *table) Flush() error                        { return t.result(t.flush()) }
func (t *table) Keys(yield func([]byte) bool) error  { return t.keys(yield) }
func (t *table) Snapshot() (engines.Snapshot, error) { return t.snapshot() }

func (t *table) Due(cutoff int64, yield func(engines.Hint) bool) error { return t.due(cutoff, yield) }

// An address is a key and a field, as a map's key.
type address struct{ key, field string }

func at(key, field []byte) address { return address{string(key), string(field)} }

func clone(item engines.Item) engines.Item {
	return engines.Item{Value: bytes.Clone(item.Value), Stamp: item.Stamp}
}

// renameKeys stores each key under another.
func (t *table) renameKeys(rename func([]byte) []byte) {
	t.get = func(key, field []byte) (engines.Item, bool, error) { return t.real.Get(rename(key), field) }
	t.put = func(key, field []byte, item engines.Item) error { return t.real.Put(rename(key), field, item) }
	t.delete = func(key, field []byte) error { return t.real.Delete(rename(key), field) }
	t.first = func(key []byte, e *engines.Entry) (bool, error) { return t.real.First(rename(key), e) }
	t.next = func(key, after []byte, e *engines.Entry) (bool, error) { return t.real.Next(rename(key), after, e) }
}

// changeGets lets change alter each item that Get finds, or hide it.
func (t *table) changeGets(change func(key, field []byte, item *engines.Item) (visible bool)) {
	t.get = func(key, field []byte) (engines.Item, bool, error) {
		item, found, err := t.real.Get(key, field)
		found = found && change(key, field, &item)
		return item, found, err
	}
}

// changeSteps lets change alter each entry that First or Next finds.
func (t *table) changeSteps(change func(key []byte, e *engines.Entry, first bool)) {
	t.first = func(key []byte, e *engines.Entry) (found bool, err error) {
		found, err = t.real.First(key, e)
		if found {
			change(key, e, true)
		}
		return found, err
	}
	t.next = func(key, after []byte, e *engines.Entry) (found bool, err error) {
		found, err = t.real.Next(key, after, e)
		if found {
			change(key, e, false)
		}
		return found, err
	}
}

// changePuts lets change alter each item that is written, or drop the write.
func (t *table) changePuts(change func(key, field []byte, item *engines.Item) (keep bool)) {
	t.put = func(key, field []byte, item engines.Item) error {
		if !change(key, field, &item) {
			return nil
		}
		return t.real.Put(key, field, item)
	}
}

// onDelete calls hook before each deletion.
func (t *table) onDelete(hook func(key, field []byte)) {
	t.delete = func(key, field []byte) error {
		hook(key, field)
		return t.real.Delete(key, field)
	}
}

// filterHints hides the hints for which keep is false.
func (t *table) filterHints(keep func(engines.Hint) bool) {
	t.due = func(cutoff int64, yield func(engines.Hint) bool) error {
		return t.real.Due(cutoff, func(h engines.Hint) bool { return !keep(h) || yield(h) })
	}
}

// watchHints returns the set that Due adds the addresses of its hints to.
func (t *table) watchHints() *addressSet {
	found := new(addressSet)
	t.filterHints(func(h engines.Hint) bool {
		found.add(at(h.Key, h.Field))
		return true
	})
	return found
}

// An addressSet may be shared with Due, which runs beside the other methods.
type addressSet struct{ members sync.Map }

func (s *addressSet) add(a address) { s.members.Store(a, nil) }

func (s *addressSet) has(a address) bool {
	_, found := s.members.Load(a)
	return found
}

func (s *addressSet) take(a address) bool {
	_, found := s.members.LoadAndDelete(a)
	return found
}

// peek is a Get of the real table for a fault's own purposes.
func (t *table) peek(key, field []byte) (engines.Item, bool) {
	item, found, err := t.real.Get(key, field)
	return item, t.succeeded(err) && found
}

func (t *table) has(key, field []byte) bool {
	_, found := t.peek(key, field)
	return found
}
