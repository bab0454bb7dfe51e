package stores

import (
	"errors"
	"testing"
	"time"

	"github.com/allegro/bigcache/v3"

	"github.com/keystress/keystress/properties"
)

const bigCacheTTL = 5 * time.Second

func openBigCache(string) (properties.Store, error) {
	config := bigcache.DefaultConfig(bigCacheTTL) // it sweeps every second
	config.Shards, config.MaxEntriesInWindow, config.Verbose = 16, 1000, false
	//nolint:staticcheck // the first release has no other constructor, and realbugs builds against that too
	cache, err := bigcache.NewBigCache(config)
	return properties.Store{
		Set: func(key, value string, _ time.Duration) error { return cache.Set(key, []byte(value)) },
		Get: func(key string) (string, bool, error) {
			value, err := cache.Get(key)
			return string(value), err == nil, unlessNotFound(err)
		},
		Delete: func(key string) error { return unlessNotFound(cache.Delete(key)) },
		Close:  cache.Close,
		Held:   func() (int, error) { return cache.Len(), nil },
	}, err
}

func unlessNotFound(err error) error {
	if errors.Is(err, bigcache.ErrEntryNotFound) {
		return nil
	}
	return err
}

func TestBigCache(t *testing.T) {
	properties.TestStore(t, openBigCache, properties.StoreTraits{
		FixedTTL: bigCacheTTL, Resolution: time.Second, Linger: time.Second, ReclaimWithin: time.Second,
	})
}
