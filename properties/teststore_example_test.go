package properties_test

import (
	"sync"
	"testing"
	"time"

	"github.com/keystress/keystress/properties"
)

// openLazyStore opens a store with no janitor, whose reads pass over what has expired.
func openLazyStore(string) (properties.Store, error) {
	type item struct {
		value    string
		deadline time.Time
	}
	var mu sync.Mutex
	items := map[string]item{}
	return properties.Store{
		Set: func(key, value string, ttl time.Duration) error {
			mu.Lock()
			defer mu.Unlock()
			items[key] = item{value, time.Now().Add(ttl)}
			return nil
		},
		Get: func(key string) (string, bool, error) {
			mu.Lock()
			defer mu.Unlock()
			return items[key].value, time.Now().Before(items[key].deadline), nil
		},
		Delete: func(key string) error {
			mu.Lock()
			defer mu.Unlock()
			delete(items, key)
			return nil
		},
	}, nil
}

func ExampleTestStore() {
	// In a test file, this is func TestLazyStore.
	_ = func(t *testing.T) {
		properties.TestStore(t, openLazyStore, properties.StoreTraits{})
	}
}
