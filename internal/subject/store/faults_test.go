package store

import (
	"errors"
	"maps"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/subject/store/toystore"
)

// A variant is the toy store with something changed.
type variant struct {
	// wrap changes the functions of s, whose originals are in inner.
	wrap  func(s *drive.Store, inner drive.Store, toy *toystore.Store)
	sweep func(*toystore.Store)
}

func (v variant) open(dir string) (drive.Store, error) {
	if v.sweep == nil {
		v.sweep = (*toystore.Store).Sweep
	}
	toy, err := toystore.Open(dir, v.sweep)
	if err != nil {
		return drive.Store{}, err
	}
	store := toy.Adapter()
	if v.wrap != nil {
		v.wrap(&store, store, toy)
	}
	return store, nil
}

func withTTL(change func(time.Duration) time.Duration) variant {
	return variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
		s.Set = func(key, value string, ttl time.Duration) error {
			if ttl > 0 {
				ttl = max(1, change(ttl))
			}
			return inner.Set(key, value, ttl)
		}
	}}
}

func withKey(change func(string) string) variant {
	return variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
		s.Set = func(key, value string, ttl time.Duration) error { return inner.Set(change(key), value, ttl) }
		s.Get = func(key string) (string, bool, error) { return inner.Get(change(key)) }
	}}
}

// onDelete runs extra at the start of each delete.
func onDelete(extra func(*toystore.Store)) variant {
	return variant{wrap: func(s *drive.Store, inner drive.Store, toy *toystore.Store) {
		s.Delete = func(key string) error { extra(toy); return inner.Delete(key) }
	}}
}

// withScan replaces the scan with one that gives the entries that keep chooses.
func withScan(keep func(position int, item toystore.Item) bool) variant {
	return variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
		s.Scan = func(visit func(key, value string) bool) error {
			position := 0
			for key, item := range toy.Snapshot() {
				position++
				if keep(position, item) && !visit(key, item.Value) {
					break
				}
			}
			return nil
		}
	}}
}

var touchOnGet = variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
	s.Get = func(key string) (string, bool, error) {
		toy.Lock()
		defer toy.Unlock()
		item, ok := toy.Items[key]
		if !ok || item.Expired() {
			return "", false, nil
		}
		item.Written = time.Now()
		toy.Items[key] = item
		return item.Value, true, nil
	}
}}

var expiresOnlyBySweep = variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
	s.Get = func(key string) (string, bool, error) {
		toy.Lock()
		defer toy.Unlock()
		item, ok := toy.Items[key]
		return item.Value, ok, nil
	}
}}

var evictsOnSweep = variant{sweep: func(toy *toystore.Store) {
	toy.Lock()
	defer toy.Unlock()
	maps.DeleteFunc(toy.Items, func(key string, item toystore.Item) bool { return item.Expired() || key == "k1" })
}}

// writesLater holds writes back until Settle.
var writesLater = variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
	var mu sync.Mutex
	var queue []func() error
	later := func(write func() error) error {
		mu.Lock()
		defer mu.Unlock()
		queue = append(queue, write)
		return nil
	}
	s.Set = func(key, value string, ttl time.Duration) error {
		return later(func() error { return inner.Set(key, value, ttl) })
	}
	s.Delete = func(key string) error { return later(func() error { return inner.Delete(key) }) }
	s.Settle = func() (err error) {
		for _, write := range queue {
			err = errors.Join(err, write())
		}
		queue = nil
		return err
	}
}}

// sweepsWhatWasRewritten does not look again before it removes what it found expired.
var sweepsWhatWasRewritten = variant{sweep: func(toy *toystore.Store) {
	for key, item := range toy.Snapshot() {
		if item.Expired() {
			runtime.Gosched()
			toy.Lock()
			delete(toy.Items, key)
			toy.Unlock()
		}
	}
}}

// scanStopsAtSwept ends a scan if the entry that it is at was swept meanwhile.
var scanStopsAtSwept = variant{wrap: func(s *drive.Store, inner drive.Store, toy *toystore.Store) {
	s.Scan = func(visit func(key, value string) bool) error {
		return inner.Scan(func(key, value string) bool {
			more := visit(key, value)
			_, kept := toy.Snapshot()[key]
			return more && kept
		})
	}
}}

var scansTwice = variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
	s.Scan = func(visit func(key, value string) bool) error {
		return errors.Join(inner.Scan(visit), inner.Scan(visit))
	}
}}

// scanSkipsOverwritten takes an entry that has been replaced for one that is gone.
var scanSkipsOverwritten = variant{wrap: func(s *drive.Store, inner drive.Store, toy *toystore.Store) {
	s.Scan = func(visit func(key, value string) bool) error {
		return inner.Scan(func(key, value string) bool {
			return toy.Snapshot()[key].Value != value || visit(key, value)
		})
	}
}}

// keepsDeadline changes only the value of an entry that is there.
func keepsDeadline(evenIfExpired bool) variant {
	return variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
		s.Set = func(key, value string, ttl time.Duration) error {
			toy.Lock()
			defer toy.Unlock()
			item, ok := toy.Items[key]
			if !ok || item.Expired() && !evenIfExpired {
				item = toystore.Item{Written: time.Now(), TTL: ttl}
			}
			item.Value = value
			toy.Items[key] = item
			return nil
		}
	}}
}

// evicts offers OnEvict, and drops one key whenever another is set.
func evicts(tells bool) variant {
	return variant{wrap: func(s *drive.Store, inner drive.Store, toy *toystore.Store) {
		var evicted func(key, value string)
		s.OnEvict = func(report func(key, value string)) { evicted = report }
		s.Set = func(key, value string, ttl time.Duration) error {
			toy.Lock()
			if item, ok := toy.Items["k1"]; ok && key == "k2" {
				delete(toy.Items, "k1")
				if tells {
					evicted("k1", item.Value)
				}
			}
			toy.Unlock()
			return inner.Set(key, value, ttl)
		}
	}}
}

// withExtras adds a correct Touch, Update and GetOrLoad, and then applies change.
func withExtras(change func(*drive.Store, *toystore.Store)) variant {
	return variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
		// edit stores what rewrite makes of a key's live value, unless it declines.
		edit := func(key string, ttl time.Duration, rewrite func(string, bool) (string, bool)) string {
			toy.Lock()
			defer toy.Unlock()
			item, ok := toy.Items[key]
			value, write := rewrite(item.Value, ok && !item.Expired())
			if write {
				toy.Items[key] = toystore.Item{Value: value, Written: time.Now(), TTL: ttl}
			}
			return value
		}
		s.Touch = func(key string, ttl time.Duration) error {
			edit(key, ttl, func(old string, found bool) (string, bool) { return old, found })
			return nil
		}
		s.Update = func(key string, ttl time.Duration, change func(string, bool) string) error {
			edit(key, ttl, func(old string, found bool) (string, bool) { return change(old, found), true })
			return nil
		}
		s.GetOrLoad = func(key string, ttl time.Duration, load func() string) (string, error) {
			return edit(key, ttl, func(old string, found bool) (string, bool) {
				if found {
					return old, false
				}
				return load(), true
			}), nil
		}
		change(s, toy)
	}}
}

// onClose changes the items just before they are saved.
func onClose(change func(items, deleted map[string]toystore.Item)) variant {
	return variant{wrap: func(s *drive.Store, inner drive.Store, toy *toystore.Store) {
		deleted := map[string]toystore.Item{}
		s.Delete = func(key string) error {
			toy.Lock()
			defer toy.Unlock()
			if item, ok := toy.Items[key]; ok {
				deleted[key] = item
			}
			delete(toy.Items, key)
			return nil
		}
		s.Close = func() error {
			toy.Lock()
			change(toy.Items, deleted)
			toy.Unlock()
			return inner.Close()
		}
	}}
}

var faults = []struct {
	name, finding string
	variant
}{
	{"keys lose their case", "isolation/get", withKey(strings.ToLower)},
	{"long keys are cut", "isolation/get", withKey(func(key string) string { return key[:min(len(key), 64)] })},
	{"values are padded with zeros", "isolation/values",
		variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
			s.Values = func() ([]string, error) { return make([]string, len(toy.Snapshot())), nil }
		}}},
	{"deletes are not saved", "deletion/get", onClose(maps.Copy)},
	{"a set does not overwrite", "latest-write/get",
		variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
			s.Set = func(key, value string, ttl time.Duration) error {
				if _, found, err := inner.Get(key); found {
					return err
				}
				return inner.Set(key, value, ttl)
			}
		}}},
	{
		"expiry is two nanoseconds late", "ttl-visibility/get",
		withTTL(func(ttl time.Duration) time.Duration { return max(ttl, ttl+2) }),
	},
	{"a get skips the expiry check", "ttl-visibility/get", expiresOnlyBySweep},
	{"a get renews", "ttl-visibility/get", touchOnGet},
	{"a scan skips the expiry check", "ttl-visibility/scan", withScan(func(int, toystore.Item) bool { return true })},
	{"keys skip the expiry check", "ttl-visibility/keys",
		variant{wrap: func(s *drive.Store, _ drive.Store, toy *toystore.Store) {
			s.Keys = func() (keys []string, _ error) {
				for key := range toy.Snapshot() {
					keys = append(keys, key)
				}
				return keys, nil
			}
		}}},
	{
		"expiry is a nanosecond early", "retention/get",
		withTTL(func(ttl time.Duration) time.Duration { return ttl - 1 }),
	},
	{"a TTL overflows 32 bits", "retention/get", withTTL(func(ttl time.Duration) time.Duration {
		return time.Duration(int32(ttl.Milliseconds()))*time.Millisecond + ttl%time.Millisecond
	})},
	{"an empty value reads as absent", "retention/get",
		variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
			s.Get = func(key string) (string, bool, error) {
				value, _, err := inner.Get(key)
				return value, value != "", err
			}
		}}},
	{"a sweep takes a live entry", "retention/get", evictsOnSweep},
	{"a sweep races with a set", "retention/get", sweepsWhatWasRewritten},
	{"a scan skips an entry at a page boundary", "scans/scan", withScan(func(position int, item toystore.Item) bool {
		return position != 101 && !item.Expired()
	})},
	{"a scan repeats entries", "scans/scan/repeated", scansTwice},
	{"a scan skips what was overwritten", "scans/scan-beside-calls/overwritten", scanSkipsOverwritten},
	{"an overwrite keeps the deadline", "retention/get/overwrite", keepsDeadline(false)},
	{"an eviction is not told", "retention/get", evicts(false)},
	{"an eviction names the wrong key", "isolation/evicted",
		variant{wrap: func(s *drive.Store, inner drive.Store, toy *toystore.Store) {
			evicts(true).wrap(s, inner, toy)
			onEvict := s.OnEvict
			s.OnEvict = func(evicted func(key, value string)) {
				onEvict(func(_, value string) { evicted("k0", value) })
			}
		}}},
	{"a touch does nothing", "retention/get/touched", withExtras(func(s *drive.Store, _ *toystore.Store) {
		s.Touch = func(string, time.Duration) error { return nil }
	})},
	{"an update is not atomic", "latest-write/lost-update", withExtras(func(s *drive.Store, _ *toystore.Store) {
		s.Update = func(key string, ttl time.Duration, change func(string, bool) string) error {
			old, found, err := s.Get(key)
			return errors.Join(err, s.Set(key, change(old, found), ttl))
		}
	})},
	{"a load ignores expiry", "ttl-visibility/get-or-load", withExtras(func(s *drive.Store, toy *toystore.Store) {
		getOrLoad := s.GetOrLoad
		s.GetOrLoad = func(key string, ttl time.Duration, load func() string) (string, error) {
			if item, ok := toy.Snapshot()[key]; ok {
				return item.Value, nil
			}
			return getOrLoad(key, ttl, load)
		}
	})},
	{"a scan stops at a swept entry", "scans/scan-beside-cleanup", scanStopsAtSwept},
	{"the janitor does nothing", "reclaiming/held", variant{sweep: func(*toystore.Store) {}}},
	{"nothing is saved", "reopening/get", onClose(func(items, _ map[string]toystore.Item) { clear(items) })},
	{"deadlines are not saved", "reopening/get", onClose(func(items, _ map[string]toystore.Item) {
		for key, item := range items {
			items[key] = toystore.Item{Value: item.Value}
		}
	})},
	{"a delete fails", "no-error/delete", variant{wrap: func(s *drive.Store, _ drive.Store, _ *toystore.Store) {
		s.Delete = func(string) error { return errors.New("planted") }
	}}},
	{"a call panics", "no-panic/delete", onDelete(func(*toystore.Store) { panic("planted") })},
	{"the janitor panics", "no-panic/process", variant{sweep: func(*toystore.Store) { panic("planted") }}},
	{"a fatal error", "no-panic/process", onDelete(func(*toystore.Store) { new(sync.Mutex).Unlock() })},
	{"the store exits", "no-panic/process", onDelete(func(*toystore.Store) { os.Exit(3) })},
	{"a lock is kept", "no-hang/deadlock", onDelete((*toystore.Store).Lock)},
	{"nobody answers a call", "no-hang/deadlock", onDelete(func(*toystore.Store) { <-make(chan int) })},
	{"the janitor sleeps with the lock", "no-hang/frozen-clock", variant{sweep: func(toy *toystore.Store) {
		toy.Lock()
		defer toy.Unlock()
		time.Sleep(toystore.SweepEvery / 2)
	}}},
	{"a call waits for a timer with the lock", "no-hang/frozen-clock", onDelete(func(toy *toystore.Store) {
		toy.Lock()
		defer toy.Unlock()
		<-time.After(2 * toystore.SweepEvery)
	})},
	{"the janitor outlives Close", "no-leak/close",
		variant{wrap: func(s *drive.Store, _ drive.Store, _ *toystore.Store) {
			s.Close = nil
		}}},
}

var spinsOnDelete = onDelete(func(*toystore.Store) {
	for {
		runtime.Gosched()
	}
})

var countsWithoutLock = variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
	gets := 0
	s.Get = func(key string) (string, bool, error) { gets++; return inner.Get(key) }
}}
