package valkey

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// withMistakes makes two that are common in code around a server.
func withMistakes(store properties.Store, client *redis.Client) properties.Store {
	// Without WATCH, another client can write between the read and the write.
	store.Update = func(key string, ttl time.Duration, change func(string, bool) string) error {
		old, ok, err := store.Get(key)
		return errors.Join(err, store.Set(key, change(old, ok), ttl))
	}
	// EXPIRE takes whole seconds, and the client rounds a shorter time up.
	store.Touch = func(key string, ttl time.Duration) error {
		return client.Expire(ctx, key, max(ttl, time.Second)).Err()
	}
	return store
}

// The mistakes are waived, so that the test can go on to see that they were found.
func TestMistakesAroundValkeyAreFound(t *testing.T) {
	socket := startValkey(t)
	out := t.TempDir()
	t.Setenv("KEYSTRESS_OUT", out)
	properties.TestStore(t, func(dir string) (properties.Store, error) {
		client := connect(socket)
		return withMistakes(keyStore(client, filepath.Base(dir)), client), nil
	}, keyTraits,
		properties.Waiver{Name: "latest-write/lost-update", Reason: "it is planted"},
		properties.Waiver{Name: "ttl-visibility", Reason: "it is planted"},
		properties.Waiver{Name: "retention", Reason: "a touch that is cut to whole seconds ends early, too"},
	)

	result, err := folder.Load(filepath.Join(out, "github.com/keystress/keystress/examples/servers/valkey", t.Name()))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"latest-write/lost-update", "ttl-visibility/"} {
		isIt := func(v reports.Violation) bool { return strings.HasPrefix(v.Name(), name) }
		if !slices.ContainsFunc(result.Violations, isIt) {
			t.Errorf("%s was not found", name)
		}
	}
	client := connect(socket)
	defer client.Close()
	if left, err := client.DBSize(ctx).Result(); left > 0 || err != nil {
		t.Errorf("%d keys are left; error %v", left, err)
	}
}
