package stores

import (
	"testing"
	"time"

	gocache "github.com/patrickmn/go-cache"

	"github.com/keystress/keystress/properties"
)

const goCacheSweepEvery = time.Second

func openGoCache(string) (properties.Store, error) {
	cache := gocache.New(gocache.NoExpiration, goCacheSweepEvery)
	return properties.Store{
		Set: func(key, value string, ttl time.Duration) error { cache.Set(key, value, ttl); return nil },
		Get: func(key string) (string, bool, error) {
			value, found := cache.Get(key)
			text, _ := value.(string)
			return text, found, nil
		},
		Delete: func(key string) error { cache.Delete(key); return nil },
		Scan: func(visit func(key, value string) bool) error {
			for key, item := range cache.Items() {
				if !visit(key, item.Object.(string)) {
					break
				}
			}
			return nil
		},
		Held: func() (int, error) { return cache.ItemCount(), nil },
	}, nil
}

func TestGoCache(t *testing.T) {
	properties.TestStore(t, openGoCache,
		properties.StoreTraits{CallsInScan: true, ZeroTTLKeeps: true, ReclaimWithin: goCacheSweepEvery},
		properties.StoreWaiver{Name: "no-leak", Reason: "only a finalizer stops the janitor"},
	)
}
