package valkey

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/keystress/keystress/properties"
)

// fieldStore keeps the entries as fields of one hash, each with a TTL of its own.
func fieldStore(client *redis.Client, hash string) properties.Store {
	return properties.Store{
		Set: func(field, value string, ttl time.Duration) error {
			expiry := &redis.HSetEXOptions{ExpirationType: redis.HSetEXExpirationPX, ExpirationVal: ttl.Milliseconds()}
			return client.HSetEXWithArgs(ctx, hash, expiry, field, value).Err()
		},
		Get:    func(field string) (string, bool, error) { return found(client.HGet(ctx, hash, field)) },
		Delete: func(field string) error { return client.HDel(ctx, hash, field).Err() },
		Close:  client.Close,
		Touch:  func(field string, ttl time.Duration) error { return client.HPExpire(ctx, hash, ttl, field).Err() },
		Scan: func(visit func(field, value string) bool) error {
			cursor := client.HScan(ctx, hash, 0, "", 10).Iterator()
			field, hasField := "", false // fields and values alternate
			for text := range cursor.Vals(ctx) {
				if hasField && !visit(field, text) {
					break
				}
				field, hasField = text, !hasField
			}
			return cursor.Err()
		},
		Held: func() (int, error) {
			fields, err := client.HLen(ctx, hash).Result() // it counts those that have expired, too
			return int(fields), err
		},
	}
}

func TestValkeyHashFields(t *testing.T) {
	socket := startValkey(t)
	properties.TestStore(t, func(dir string) (properties.Store, error) {
		return fieldStore(connect(socket), filepath.Base(dir)), nil
	}, properties.StoreTraits{
		RealClock: true, ScanRepeats: true, CallsInScan: true, ReclaimWithin: 100 * time.Millisecond,
	})
}
