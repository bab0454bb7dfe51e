package properties

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/internal/campaign/gotest"
	"github.com/keystress/keystress/internal/subject/store"
	"github.com/keystress/keystress/internal/subject/store/drive"
	"github.com/keystress/keystress/internal/subject/store/scenario"
)

const (
	storeReplayVariable = "KEYSTRESS_STORE_CASE"
	storeSaveVariable   = "KEYSTRESS_STORE_SAVE"
)

// TestStore checks a store that has a TTL and a janitor of its own. It runs the
// unmodified store on the fake clock of [testing/synctest], under skewed
// concurrent load, and reports a subtest for each promise: isolation, deletion,
// latest-write, ttl-visibility, retention, scans, reclaiming, reopening,
// no-error, no-panic, no-hang, no-leak and no-race. A promise that does not
// apply is skipped, and one whose hazards never occurred fails as inconclusive.
//
// A few cases run on the real clock and pause the process, to make the janitor
// late. With the trait RealClock all run there, side by side, as a server needs.
// All keys of such a case start with the base name of its folder, and are deleted
// when it ends.
//
// Open must make the store and start its goroutines. It gets an empty folder,
// or the same one again if the store is Durable. It must not use t.
//
// A hang or a fatal error is a finding too, so each case runs in a new process:
// the test binary is run again, as far as this call. Whatever TestMain and the
// test do before it is thus done some hundreds of times.
//
// It runs 200 cases, 64 with RealClock, or 32 with -short.
// KEYSTRESS_STORE_SAVE names a folder that
// takes the failures in place of the corpus, and KEYSTRESS_CASE a file to
// replay in place of the search.
//
// A pass does not prove that reads which overlap a write agree with each other,
// that data survives a crash, or that no rarer interleaving fails.
func TestStore(t *testing.T, open func(dir string) (Store, error), traits StoreTraits, waivers ...Waiver) {
	t.Helper()
	plan := newPlan(t, waivers)
	call := store.TestCall{Test: t.Name(), Call: plan.Call}
	if gotest.InChild() {
		serveStoreCase(t, call, open, traits)
		return
	}
	subject := &store.Subject{Execute: call.Execute, Traits: scenario.Traits(traits), Pauses: !plan.Short}
	if err := subject.Traits.Validate(); err != nil {
		t.Fatal(err)
	}
	plan.Case = cmp.Or(plan.Case, os.Getenv(storeReplayVariable))
	plan.Unwaivable = essential
	plan.Cases, plan.ShortCases = 200, 32
	plan.ShrinkBudget = max(5*time.Second, plan.Budget/2)
	if traits.RealClock {
		plan.Cases = 64
		plan.ShrinkBudget = max(10*time.Second, plan.Budget/2)
	}
	if plan.Short {
		plan.ShrinkBudget /= 2
	}
	plan.Corpus = filepath.Join(CorpusDir, t.Name()+plan.Call.Suffix())
	plan.SaveIn = os.Getenv(storeSaveVariable)
	gotest.Test(t, subject, plan)
}

// serveStoreCase runs the parent's case, if it is for this call, and then ends the test.
func serveStoreCase(t *testing.T, call store.TestCall, open func(string) (Store, error), traits StoreTraits) {
	served, err := call.Serve(t.Context(), drive.Config{
		Open: func(dir string) (drive.Store, error) {
			opened, err := open(dir)
			return drive.Store(opened), err
		},
		Traits: scenario.Traits(traits),
		Bubble: func(run func()) { synctest.Test(t, func(*testing.T) { run() }) },
	})
	if err != nil {
		t.Fatal(err)
	}
	if served {
		t.SkipNow()
	}
}
