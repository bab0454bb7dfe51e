package stores

import (
	"flag"
	"testing"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/keystress/keystress/properties"
)

// Values pads its list with zeros that nobody wrote, which no waiver excuses. So
// the test passes only as that of a program that never calls Values.
var lruValues = flag.Bool("lru-values", false, "check golang-lru's Values too, which fails")

const lruTTL = time.Minute

func openLRU(string) (properties.Store, error) {
	cache := expirable.NewLRU[string, string](0, nil, lruTTL)
	store := properties.Store{
		Set: func(key, value string, _ time.Duration) error { cache.Add(key, value); return nil },
		Get: func(key string) (string, bool, error) {
			value, found := cache.Get(key)
			return value, found, nil
		},
		Delete: func(key string) error { cache.Remove(key); return nil },
		Keys:   func() ([]string, error) { return cache.Keys(), nil },
		Held:   func() (int, error) { return cache.Len(), nil },
	}
	if *lruValues {
		store.Values = func() ([]string, error) { return cache.Values(), nil }
	}
	return store, nil
}

func TestLRU(t *testing.T) {
	properties.TestStore(t, openLRU,
		properties.StoreTraits{FixedTTL: lruTTL, ReclaimWithin: lruTTL},
		properties.StoreWaiver{Name: "ttl-visibility/keys", Reason: "Keys lists expired keys until they are swept"},
		properties.StoreWaiver{Name: "no-leak", Reason: "the janitor cannot be stopped"},
	)
}
