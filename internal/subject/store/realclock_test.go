package store

import (
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/campaign/gotest"
	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/subject/store/history"
	"github.com/keystress/keystress/internal/subject/store/scenario"
	"github.com/keystress/keystress/internal/subject/store/toystore"
)

// run runs steps on the real clock, and returns the names of the findings.
func run(t *testing.T, s *Subject, steps ...scenario.Step) ([]string, campaign.Outcome) {
	t.Helper()
	outcome, err := s.Run(t.Context(), scenario.Case{RealTime: time.Second, Steps: steps}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, v := range outcome.Violations {
		names = append(names, v.Name())
	}
	return names, outcome
}

// withTickJanitor adds a janitor that sweeps as of the time of its tick. If trusting,
// it takes an entry that is younger than that for a very old one.
func withTickJanitor(trusting bool) variant {
	return variant{wrap: func(_ *drive.Store, _ drive.Store, toy *toystore.Store) {
		go func() {
			for tick := range time.Tick(50 * time.Millisecond) {
				toy.Lock()
				maps.DeleteFunc(toy.Items, func(_ string, item toystore.Item) bool {
					return trusting && item.Written.Sub(tick) > 100*time.Millisecond
				})
				toy.Unlock()
			}
		}()
	}}
}

func TestAPauseMakesTheJanitorLate(t *testing.T) {
	if !drive.CanPause() {
		t.Skip("this system cannot pause a process")
	}
	set := scenario.Step{Op: scenario.Set, TTL: time.Hour}
	steps := []scenario.Step{
		{Op: scenario.Pause, For: 400 * time.Millisecond, Inside: []scenario.Step{set}},
		{Op: scenario.Sleep, For: 30 * time.Millisecond}, {Op: scenario.Get},
	}
	t.Run("honest", func(t *testing.T) {
		t.Parallel()
		found, outcome := run(t, subjectOn(t, withTickJanitor(false).open, scenario.Traits{}), steps...)
		if len(found) > 0 || outcome.Witnesses[history.ReadAfterPause.Name] != 1 {
			t.Errorf("found %v, with witnesses %v", found, outcome.Witnesses)
		}
	})
	t.Run("trusting", func(t *testing.T) {
		t.Parallel()
		s := subjectOn(t, withTickJanitor(true).open, scenario.Traits{})
		for range 30 { // the janitor wins now and then
			if found, _ := run(t, s, steps...); slices.Contains(found, "retention/get/after-pause") {
				return
			}
		}
		t.Error("the janitor was never late")
	})
}

func TestAnAdapterThatNeedsTheBubbleIsNotBlamedForAPause(t *testing.T) {
	waits := onDelete(func(*toystore.Store) { synctest.Wait() })
	found, _ := run(t, subjectOn(t, waits.open, scenario.Traits{}), scenario.Step{Op: scenario.Delete})
	if found != nil {
		t.Errorf("found %v", found)
	}
}

func TestAServerOnTheFakeClockIsRefused(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, conn) // until the process ends
		}
	}()
	remote := variant{wrap: func(s *drive.Store, inner drive.Store, _ *toystore.Store) {
		conn, dialErr := net.Dial("tcp", listener.Addr().String())
		s.Get = func(key string) (string, bool, error) {
			if dialErr != nil {
				return "", false, dialErr
			}
			_, writeErr := conn.Write([]byte{0})
			_, readErr := conn.Read([]byte{0})
			value, found, err := inner.Get(key)
			return value, found, errors.Join(writeErr, readErr, err)
		}
	}}
	result, err := judge(t, subjectOn(t, remote.open, toystore.Traits()), 1)
	if err == nil || !strings.Contains(err.Error(), "RealClock") || result.Campaign.Cases > 0 {
		t.Errorf("got error %v after %d cases", err, result.Campaign.Cases)
	}
}

// sharedFolder returns a store that all of a test's processes share, as they would
// a server. It has a file for each key, and starts with one that is somebody else's.
func sharedFolder(t *testing.T) (store drive.Store, files func() []string) {
	const variable = "KEYSTRESS_TEST_SHARED_FOLDER"
	if !gotest.InChild() {
		t.Setenv(variable, t.TempDir())
	}
	path := func(key string) string { return filepath.Join(os.Getenv(variable), hex.EncodeToString([]byte(key))) }
	unlessAbsent := func(err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	files = func() (keys []string) {
		entries, _ := os.ReadDir(os.Getenv(variable))
		for _, entry := range entries {
			key, _ := hex.DecodeString(entry.Name())
			keys = append(keys, string(key))
		}
		return keys
	}
	store = drive.Store{
		Set: func(key, value string, _ time.Duration) error { return os.WriteFile(path(key), []byte(value), 0o600) },
		Get: func(key string) (string, bool, error) {
			value, err := os.ReadFile(path(key))
			return string(value), err == nil, unlessAbsent(err)
		},
		Delete: func(key string) error { return unlessAbsent(os.Remove(path(key))) },
		Keys:   func() ([]string, error) { return files(), nil },
	}
	if !gotest.InChild() {
		if err := store.Set("k0", "theirs", 0); err != nil {
			t.Fatal(err)
		}
	}
	return store, files
}

func TestASharedStoreIsLeftAsItWas(t *testing.T) {
	failing := func(err error) func(*drive.Store) {
		return func(s *drive.Store) {
			set := s.Set
			s.Set = func(key, value string, ttl time.Duration) error { return errors.Join(set(key, value, ttl), err) }
		}
	}
	onCompact := func(do func()) func(*drive.Store) {
		return func(s *drive.Store) { s.Compact = func() error { do(); return nil } }
	}
	for name, test := range map[string]struct {
		change func(*drive.Store)
		want   []string
	}{
		"honest":         {func(*drive.Store) {}, nil},
		"sets time out":  {failing(os.ErrDeadlineExceeded), nil},
		"sets fail":      {failing(errors.New("planted")), []string{"no-error/set"}},
		"a call panics":  {onCompact(func() { panic("planted") }), []string{"no-panic/compact"}},
		"the store dies": {onCompact(func() { os.Exit(3) }), []string{"no-panic/process"}},
		"close leaks": {
			func(s *drive.Store) { s.Close = func() error { go func() { select {} }(); return nil } },
			[]string{"no-leak/close"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, files := sharedFolder(t)
			test.change(&store)
			s := subjectOn(t, func(string) (drive.Store, error) { return store, nil }, scenario.Traits{RealClock: true})
			s.probed = &drive.Result{}
			found, _ := run(t, s,
				scenario.Step{Op: scenario.Set, More: 3, TTL: time.Hour}, scenario.Step{Op: scenario.Keys},
				scenario.Step{Op: scenario.Get, More: 3}, scenario.Step{Op: scenario.Compact})
			theirs, _, _ := store.Get("k0")
			if !slices.Equal(found, test.want) || len(files()) != 1 || theirs != "theirs" {
				t.Errorf("found %v, want %v; left %q", found, test.want, files())
			}
		})
	}
}

func TestACountOfOthersKeysIsRefused(t *testing.T) {
	store, files := sharedFolder(t)
	store.Held = func() (int, error) { return len(files()), nil }
	open := func(string) (drive.Store, error) { return store, nil }
	_, err := judge(t, subjectOn(t, open, scenario.Traits{RealClock: true}), 1)
	if err == nil || !strings.Contains(err.Error(), "must count only") {
		t.Errorf("got error %v", err)
	}
}

func TestAServerThatIsDownIsAnError(t *testing.T) {
	store, _ := sharedFolder(t)
	store.Get = func(string) (string, bool, error) { return "", false, &net.OpError{Op: "dial", Err: io.EOF} }
	open := func(string) (drive.Store, error) { return store, nil }
	_, err := judge(t, subjectOn(t, open, scenario.Traits{RealClock: true}), 1)
	if err == nil || !strings.Contains(err.Error(), "cannot be reached") {
		t.Errorf("got error %v", err)
	}
}
