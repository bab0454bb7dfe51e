package pool

import (
	"bytes"
	"fmt"

	"github.com/keystress/keystress/engines"
)

// A Backing is where a cache keeps what does not fit. It starts empty.
type Backing interface {
	// Get appends the value of key to dst.
	Get(dst, key []byte) (value []byte, found bool, err error)
	// Write applies writes, which are sorted by key.
	Write(writes []Write) error
	// Flush empties any cache of the backing's own.
	Flush() error
	// Scan yields, in order, the keys from from on, with their values.
	Scan(from []byte, yield func(key, value []byte) bool) error
	// Snapshot returns the backing as it is now, to be read only, and the function
	// that closes it.
	Snapshot() (_ Backing, closer func() error, _ error)
}

// A Write sets or deletes a key.
type Write struct {
	Key, Value []byte
	Delete     bool
}

// load reads a key into the cache. Absence is cached too.
func (p *Pool) load(key []byte) (record, error) {
	value, found, err := p.backing.Get(p.scratch[:0], key)
	if err != nil {
		return nil, err
	}
	if !found {
		return p.insert(key, 0, absent), nil
	}
	p.scratch = value
	return p.admit(key, value), nil
}

func (p *Pool) admit(key, value []byte) record {
	r := p.insert(key, len(value), inBacking)
	copy(r.value(), value)
	return r
}

// FlushBacking flushes the backing, if there is one.
func (p *Pool) FlushBacking() error {
	if p.backing == nil {
		return nil
	}
	return p.backing.Flush()
}

// Keys yields every key once. Yield may call Get and Tidy, and nothing else.
func (p *Pool) Keys(yield func(key []byte) bool) error {
	if err := p.Flush(); err != nil {
		return err
	}
	if p.backing != nil {
		return p.backingKeys(yield)
	}
	for _, id := range p.log.queue {
		for r := range p.log.records(id) {
			if !yield(r.key()) {
				return nil
			}
		}
	}
	return nil
}

// backingKeys scans a page at a time, since some stores cannot be used from
// inside a scan. It caches each value, which the caller is about to ask for.
func (p *Pool) backingKeys(yield func(key []byte) bool) error {
	for from := []byte{}; ; {
		page, err := p.scanPage(from)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, w := range page {
			if bytes.Compare(w.Key, from) < 0 {
				return errScanOrder
			}
			from = append(append(from[:0], w.Key...), 0)
			if err := p.Tidy(); err != nil {
				return err
			}
			if p.find(w.Key) == nil {
				p.admit(w.Key, w.Value)
			}
			if !yield(w.Key) {
				return nil
			}
		}
	}
}

var errScanOrder = fmt.Errorf("%w: a scan of its store went backwards", engines.ErrContract)

func (p *Pool) scanPage(from []byte) ([]Write, error) {
	const pageBytes = 256 << 10
	var page []Write
	var data []byte
	err := p.backing.Scan(from, func(key, value []byte) bool {
		start := len(data)
		data = append(append(data, key...), value...)
		page = append(page, Write{Key: data[start:][:len(key)], Value: data[start+len(key):]})
		return len(data) < pageBytes
	})
	return page, err
}
