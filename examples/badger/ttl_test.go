package main

import (
	"flag"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/keystress/keystress/properties"
)

// openWithTTL opens Badger as a store with its own TTL. The tables and levels are
// tiny, so that a few megabytes go through all of them.
func openWithTTL(dir string) (properties.Store, error) {
	config := badger.DefaultOptions(dir).WithLoggingLevel(badger.ERROR).
		WithMemTableSize(256 << 10).WithBaseTableSize(128 << 10).WithBaseLevelSize(256 << 10).
		WithLevelSizeMultiplier(3).WithNumLevelZeroTables(2).WithValueThreshold(1 << 10).WithValueLogFileSize(1 << 20)
	config.Compression, config.BlockCacheSize = options.None, 0
	db, err := badger.Open(config)
	return properties.Store{
		Set: func(key, value string, ttl time.Duration) error {
			entry := badger.NewEntry([]byte(key), []byte(value)).WithTTL(ttl)
			return db.Update(func(txn *badger.Txn) error { return txn.SetEntry(entry) })
		},
		Get: func(key string) (string, bool, error) {
			value, found, err := store{db}.Get(nil, []byte(key))
			return string(value), found, err
		},
		Delete: func(key string) error {
			return db.Update(func(txn *badger.Txn) error { return txn.Delete([]byte(key)) })
		},
		Scan: func(visit func(key, value string) bool) error {
			return store{db}.Scan(nil, []byte("\xff\xff\xff"), func(key, value []byte) bool {
				return visit(string(key), string(value))
			})
		},
		Close: db.Close,
	}, err
}

var checkTTL = flag.Bool("ttl", false, "check Badger as a store with its own TTL too, which takes minutes")

func TestBadgerTTL(t *testing.T) {
	if !*checkTTL {
		t.Skip("it needs -ttl")
	}
	properties.TestStore(t, openWithTTL, properties.StoreTraits{Resolution: time.Second, Durable: true})
}
