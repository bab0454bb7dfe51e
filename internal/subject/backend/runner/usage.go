package runner

import (
	"context"
	"fmt"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// A census is what a table has given while it listed its keys. The audit at the end of a
// job lists every table, and nothing is written after that.
type census struct {
	listing bool
	items   int64
	// bytes are those of fields and values. A backend may count a key once, or for each item.
	bytes, keyBytes, keyBytesByItem int64
}

func (t *strictTable) Keys(yield func(key []byte) bool) error {
	t.census = census{listing: true}
	defer func() { t.census.listing = false }()
	return t.Table.Keys(func(key []byte) bool {
		t.census.keyBytes += int64(len(key))
		return yield(key)
	})
}

func (c *census) count(found bool, key, field, value []byte) {
	if c.listing && found {
		c.items++
		c.bytes += int64(len(field) + len(value))
		c.keyBytesByItem += int64(len(key))
	}
}

// lastUsage has a backend's usage written to into, just before it is closed.
func lastUsage(open engines.Factory, into *engines.Usage) engines.Factory {
	return func(ctx context.Context, options engines.Options) (engines.Backend, error) {
		backend, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		return usageBackend{backend, into}, nil
	}
}

type usageBackend struct {
	engines.Backend
	last *engines.Usage
}

func (b usageBackend) Close() error {
	*b.last = b.Usage()
	return b.Backend.Close()
}

// checkUsage compares what a backend says that it holds with what the last audit has
// found in its tables. Zero is what a backend says that does not know.
func (r *caseRun) checkUsage(usage engines.Usage) *verdict.Violation {
	var items, fewestBytes, mostBytes int64
	for _, table := range r.tables {
		c := &table.census
		items += c.items
		fewestBytes += c.bytes + c.keyBytes
		mostBytes += c.bytes + c.keyBytesByItem
	}
	wrong := func(what string, expected, actual int64) *verdict.Violation {
		return &verdict.Violation{
			Promise: promise.ModelAgreement, Problem: "the backend's Usage miscounts the stored " + what,
			Where: "the end of the input", Expected: fmt.Sprint(expected), Actual: fmt.Sprint(actual),
		}
	}
	switch {
	case usage.Items != 0 && usage.Items != items:
		return wrong("items", items, usage.Items)
	case usage.Bytes != 0 && (usage.Bytes < fewestBytes || usage.Bytes > mostBytes):
		return wrong("bytes", min(max(usage.Bytes, fewestBytes), mostBytes), usage.Bytes)
	}
	return nil
}
