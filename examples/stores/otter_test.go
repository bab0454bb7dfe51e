package stores

import (
	"context"
	"testing"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/keystress/keystress/properties"
)

// An otterValue carries its TTL, since otter asks a function for that.
type otterValue struct {
	text string
	ttl  time.Duration
}

// openOtter opens a cache that is too small for some of the cases. It tells of each
// entry that it evicts, so any other that goes missing is a finding.
func openOtter(string) (properties.Store, error) {
	var evicted func(key, value string)
	cache, err := otter.New(&otter.Options[string, otterValue]{
		MaximumSize: 100,
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[string, otterValue]) time.Duration {
			return e.Value.ttl
		}),
		OnDeletion: func(e otter.DeletionEvent[string, otterValue]) {
			if e.Cause == otter.CauseOverflow {
				evicted(e.Key, e.Value.text)
			}
		},
	})
	return properties.Store{
		Set: func(key, value string, ttl time.Duration) error { cache.Set(key, otterValue{value, ttl}); return nil },
		Get: func(key string) (string, bool, error) {
			value, found := cache.GetIfPresent(key)
			return value.text, found, nil
		},
		Delete: func(key string) error { cache.Invalidate(key); return nil },
		Close:  func() error { cache.StopAllGoroutines(); return nil },
		Scan: func(visit func(key, value string) bool) error {
			cache.All()(func(key string, value otterValue) bool { return visit(key, value.text) })
			return nil
		},
		Held:    func() (int, error) { return cache.EstimatedSize(), nil },
		OnEvict: func(report func(key, value string)) { evicted = report },
		Touch:   func(key string, ttl time.Duration) error { cache.SetExpiresAfter(key, ttl); return nil },
		Update: func(key string, ttl time.Duration, change func(string, bool) string) error {
			cache.Compute(key, func(old otterValue, found bool) (otterValue, otter.ComputeOp) {
				return otterValue{change(old.text, found), ttl}, otter.WriteOp
			})
			return nil
		},
		GetOrLoad: func(key string, ttl time.Duration, load func() string) (string, error) {
			loader := func(context.Context, string) (otterValue, error) { return otterValue{load(), ttl}, nil }
			value, err := cache.Get(context.Background(), key, otter.LoaderFunc[string, otterValue](loader))
			return value.text, err
		},
	}, err
}

func TestOtter(t *testing.T) {
	properties.TestStore(t, openOtter, properties.StoreTraits{CallsInScan: true, ReclaimWithin: 3 * time.Second})
}
