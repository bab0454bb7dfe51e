package properties_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/internal/compare"
	"github.com/keystress/keystress/internal/subject/store/toystore"
	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

var storeUnderTest = flag.String("store-under-test", "", "what TestStoreAsUserWould checks")

func openToyStore(dir string) (properties.Store, error) {
	toy, err := toystore.Open(dir, (*toystore.Store).Sweep)
	if err != nil {
		return properties.Store{}, err
	}
	return properties.Store(toy.Adapter()), nil
}

// openBrokenStore opens a store that keeps entries twice as long as it should, and leaks.
func openBrokenStore(dir string) (properties.Store, error) {
	store, err := openLazyStore(dir)
	set := store.Set
	store.Set = func(key, value string, ttl time.Duration) error { return set(key, value, max(ttl, 2*ttl)) }
	go func() { select {} }()
	return store, err
}

// TestStoreAsUserWould is what the other tests here run, to read its output.
func TestStoreAsUserWould(t *testing.T) {
	leak := properties.StoreWaiver{Name: "no-leak", Reason: "it is planted"}
	late := properties.StoreWaiver{Name: "ttl-visibility/get", Reason: "so is this"}
	switch *storeUnderTest {
	case "correct":
		properties.TestStore(t, openToyStore, properties.StoreTraits(toystore.Traits()))
	case "correct-then-broken":
		properties.TestStore(t, openLazyStore, properties.StoreTraits{})
		properties.TestStore(t, openBrokenStore, properties.StoreTraits{}, leak)
	case "late":
		properties.TestStore(t, openBrokenStore, properties.StoreTraits{}, leak)
	case "mended":
		properties.TestStore(t, openLazyStore, properties.StoreTraits{})
	case "waived":
		properties.TestStore(t, openBrokenStore, properties.StoreTraits{}, leak, late)
	case "unwaivable":
		properties.TestStore(t, openLazyStore, properties.StoreTraits{},
			properties.StoreWaiver{Name: "no-panic", Reason: "please"})
	default:
		t.Skip("it needs -store-under-test")
	}
}

// runStoreTest runs TestStoreAsUserWould, and checks its verdict and what it prints.
func runStoreTest(t *testing.T, dir, store string, env []string, wantPass bool, want ...string) string {
	t.Helper()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	test := exec.CommandContext(t.Context(), binary, "-test.run=^TestStoreAsUserWould$", "-test.v", "-test.short",
		"-store-under-test="+store)
	test.Dir = dir
	test.Env = append(append(os.Environ(), "KEYSTRESS_SEED=1", "KEYSTRESS_BUDGET="), env...)
	printed, err := test.CombinedOutput()
	if exit := new(exec.ExitError); (err == nil) != wantPass || err != nil && !errors.As(err, &exit) {
		t.Fatalf("the test ended with %v:\n%s", err, printed)
	}
	for _, text := range want {
		if !strings.Contains(string(printed), text) {
			t.Errorf("the output lacks %q:\n%s", text, printed)
		}
	}
	return string(printed)
}

func TestStorePassesAndLeavesNoFiles(t *testing.T) {
	temporary := t.TempDir()
	runStoreTest(t, t.TempDir(), "correct", []string{"TMPDIR=" + temporary}, true,
		"--- PASS: TestStoreAsUserWould/reopening",
		"read-after-reopen")
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, error %v", left, err)
	}
}

func TestStoreFailsWithACommandThatReplays(t *testing.T) {
	printed := runStoreTest(t, t.TempDir(), "correct-then-broken", []string{"KEYSTRESS_STORE_SAVE=" + t.TempDir()},
		false,
		"--- PASS: TestStoreAsUserWould/ttl-visibility ", "--- FAIL: TestStoreAsUserWould/ttl-visibility#01/get",
		"The smallest case")
	pattern := regexp.MustCompile(`KEYSTRESS_CASE=(.*) go test -count=1 -run '\^TestStoreAsUserWould\$'`)
	command := pattern.FindStringSubmatch(printed)
	if command == nil {
		t.Fatalf("no command to replay in:\n%s", printed)
	}
	replay := []string{"KEYSTRESS_CASE=" + command[1]}
	runStoreTest(t, t.TempDir(), "correct-then-broken", replay, false,
		"--- FAIL: TestStoreAsUserWould/replay#01/ttl-visibility/get")
	replay = []string{"KEYSTRESS_STORE_CASE=" + command[1]}
	runStoreTest(t, t.TempDir(), "correct", replay, true, "--- PASS: TestStoreAsUserWould/replay")
}

func TestStoreShowsWaivers(t *testing.T) {
	runStoreTest(t, t.TempDir(), "waived", nil, true,
		"--- SKIP: TestStoreAsUserWould/no-leak/close", "WAIVED no-leak: it is planted",
		"WAIVED ttl-visibility/get: so is this")
	runStoreTest(t, t.TempDir(), "unwaivable", nil, false, `cannot waive "no-panic"`)
}

func TestStoreKeepsACorpus(t *testing.T) {
	dir := t.TempDir()
	saved := func() []string {
		paths, _ := filepath.Glob(filepath.Join(dir, properties.CorpusDir, "TestStoreAsUserWould", "*"))
		return paths
	}
	runStoreTest(t, dir, "late", nil, false,
		"Replay: go test -run '^TestStoreAsUserWould$/^corpus$/^ttl-visibility-get-")
	first := saved()
	runStoreTest(t, dir, "late", nil, false, "--- FAIL: TestStoreAsUserWould/corpus/ttl-visibility-get-")
	waived := func(path string) bool { return strings.HasPrefix(filepath.Base(path), "no-leak") }
	if len(first) == 0 || slices.ContainsFunc(first, waived) || !slices.Equal(saved(), first) {
		t.Errorf("the corpus was %q and is %q, want only the failures that are not waived", first, saved())
	}
	runStoreTest(t, dir, "waived", nil, true, "--- SKIP: TestStoreAsUserWould/corpus/ttl-visibility-get-")
	runStoreTest(t, dir, "mended", nil, true, "--- PASS: TestStoreAsUserWould/corpus/ttl-visibility-get-")
}

func TestShardsOfAStoreGiveOneResult(t *testing.T) {
	var shards []*reports.Result
	for _, shard := range []string{"1/2", "2/2"} {
		out := t.TempDir()
		runStoreTest(t, t.TempDir(), "waived", []string{"KEYSTRESS_SHARD=" + shard, "KEYSTRESS_OUT=" + out}, true)
		dir := filepath.Join(out, "github.com/keystress/keystress/properties/TestStoreAsUserWould")
		for _, name := range []string{"report.html", "junit.xml", "summary.md"} {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if !strings.Contains(string(data), "ttl-visibility") {
				t.Errorf("%s lacks the promises; error %v", name, err)
			}
		}
		result, err := folder.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		shards = append(shards, result)
	}
	merged, err := compare.Merge(shards...)
	if err != nil || merged.Verdict != reports.Pass || merged.Campaign.Cases < 64 || merged.Violations[0].Waiver == "" {
		t.Errorf("got %+v, %v", merged, err)
	}
	if alone, err := compare.Merge(shards[0]); err != nil || alone.Verdict != reports.Inconclusive {
		t.Errorf("one shard of two gave %+v, %v", alone, err)
	}
}
