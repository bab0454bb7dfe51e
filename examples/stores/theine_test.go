package stores

import (
	"testing"
	"time"

	"github.com/Yiling-J/theine-go"

	"github.com/keystress/keystress/properties"
)

func openTheine(string) (properties.Store, error) {
	cache, err := theine.NewBuilder[string, string](20_000).Build()
	return properties.Store{
		Set: func(key, value string, ttl time.Duration) error { cache.SetWithTTL(key, value, 1, ttl); return nil },
		Get: func(key string) (string, bool, error) {
			value, found := cache.Get(key)
			return value, found, nil
		},
		Delete: func(key string) error { cache.Delete(key); return nil },
		Close:  func() error { cache.Close(); return nil },
		Scan:   func(visit func(key, value string) bool) error { cache.Range(visit); return nil },
	}, err
}

func TestTheine(t *testing.T) {
	const keepsExpiry = "a set without a TTL keeps the deadline even of an entry that has expired"
	properties.TestStore(t, openTheine,
		// A set without a TTL leaves an entry's deadline as it is.
		properties.StoreTraits{ZeroTTLKeeps: true, OverwriteKeepsDeadline: true},
		properties.Waiver{Name: "retention/get/over-expired-without-ttl", Reason: keepsExpiry},
		properties.Waiver{Name: "retention/get/overwrite-without-ttl", Reason: keepsExpiry},
		properties.Waiver{Name: "retention/get/over-expired", Reason: "cleanup looks at the deadline before it locks"},
	)
}
