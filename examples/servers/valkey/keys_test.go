package valkey

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/keystress/keystress/properties"
)

var ctx = context.Background()

func connect(socket string) *redis.Client {
	// A write that the client sent again by itself could take effect twice.
	return redis.NewClient(&redis.Options{Network: "unix", Addr: socket, MaxRetries: -1})
}

func found(reply *redis.StringCmd) (string, bool, error) {
	if errors.Is(reply.Err(), redis.Nil) {
		return "", false, nil
	}
	return reply.Val(), reply.Err() == nil, reply.Err()
}

// keyStore keeps each entry in a key of its own. All that it is given start with prefix.
func keyStore(client *redis.Client, prefix string) properties.Store {
	return properties.Store{
		Set:    func(key, value string, ttl time.Duration) error { return client.Set(ctx, key, value, ttl).Err() },
		Get:    func(key string) (string, bool, error) { return found(client.Get(ctx, key)) },
		Delete: func(key string) error { return client.Del(ctx, key).Err() },
		Close:  client.Close,
		Touch:  func(key string, ttl time.Duration) error { return client.PExpire(ctx, key, ttl).Err() },
		Keys: func() (keys []string, err error) {
			cursor := client.Scan(ctx, 0, prefix+"*", 500).Iterator()
			keys = slices.Collect(cursor.Vals(ctx))
			return keys, cursor.Err()
		},
		Update: func(key string, ttl time.Duration, change func(string, bool) string) error {
			for {
				err := client.Watch(ctx, func(tx *redis.Tx) error { return update(tx, key, ttl, change) }, key)
				if !errors.Is(err, redis.TxFailedErr) {
					return err
				}
			}
		},
	}
}

// update fails if the key has been written since it was watched.
func update(tx *redis.Tx, key string, ttl time.Duration, change func(string, bool) string) error {
	old, ok, err := found(tx.Get(ctx, key))
	if err != nil {
		return err
	}
	_, err = tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, key, change(old, ok), ttl).Err() })
	return err
}

var keyTraits = properties.StoreTraits{RealClock: true, ZeroTTLKeeps: true, ScanRepeats: true}

func TestValkeyKeys(t *testing.T) {
	socket := startValkey(t)
	properties.TestStore(t, func(dir string) (properties.Store, error) {
		return keyStore(connect(socket), filepath.Base(dir)), nil
	}, keyTraits)
}
