package stores

import (
	"testing"
	"time"

	"github.com/jellydator/ttlcache/v3"

	"github.com/keystress/keystress/properties"
)

func openTTLCache(string) (properties.Store, error) {
	cache := ttlcache.New[string, string]()
	go cache.Start()
	return properties.Store{
		Set: func(key, value string, ttl time.Duration) error { cache.Set(key, value, ttl); return nil },
		Get: func(key string) (string, bool, error) {
			if item := cache.Get(key); item != nil {
				return item.Value(), true, nil
			}
			return "", false, nil
		},
		Delete: func(key string) error { cache.Delete(key); return nil },
		Close:  func() error { cache.Stop(); return nil },
		Scan: func(visit func(key, value string) bool) error {
			cache.Range(func(item *ttlcache.Item[string, string]) bool { return visit(item.Key(), item.Value()) })
			return nil
		},
		Held: func() (int, error) {
			metrics := cache.Metrics() // Len leaves out what has expired
			return int(metrics.Insertions - metrics.Evictions), nil
		},
	}, nil
}

func TestTTLCache(t *testing.T) {
	const reason = "Range follows the recency list without its lock, and loses its place when an item moves or goes"
	properties.TestStore(t, openTTLCache,
		properties.StoreTraits{TouchOnGet: true, CallsInScan: true, ZeroTTLKeeps: true, ReclaimWithin: time.Second},
		properties.StoreWaiver{Name: "scans/scan-beside-calls", Reason: reason},
		properties.StoreWaiver{Name: "scans/scan-beside-cleanup", Reason: reason},
	)
}
