package properties

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/properties/internal/gotest"
	"github.com/keystress/keystress/properties/internal/storecheck"
	"github.com/keystress/keystress/properties/internal/storecheck/drive"
	"github.com/keystress/keystress/properties/internal/storecheck/scenario"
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
// Open must make the store and start its goroutines. It gets an empty folder,
// or the same one again if the store is Durable. It must not use t.
//
// A hang or a fatal error is a finding too, so each case runs in a new process:
// the test binary is run again, as far as this call. Whatever TestMain and the
// test do before it is thus done some hundreds of times.
//
// KEYSTRESS_SEED chooses the cases, KEYSTRESS_BUDGET is a time to search for, and
// -short runs fewer. A failure is saved in the folder KEYSTRESS_STORE_SAVE, or
// else in the system's temporary one, and KEYSTRESS_STORE_CASE replays it.
//
// A pass does not prove that reads which overlap a write agree with each other,
// that data survives a crash, or that no rarer interleaving fails.
func TestStore(t *testing.T, open func(dir string) (Store, error), traits StoreTraits, waivers ...StoreWaiver) {
	t.Helper()
	site := nextStoreSite(t)
	if storecheck.InChild() {
		serveStoreCase(t, site, open, traits)
		return
	}
	campaign := storeCampaign(gotest.Read(t), site, traits, waivers)
	if err := errors.Join(campaign.Traits.Validate(), campaign.Waivers.Validate()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := storeContext(t)
	defer cancel()
	reporter := storeReporter{site: site, campaign: campaign}
	if path := os.Getenv(storeReplayVariable); path != "" {
		reporter.replay(ctx, t, path)
	} else {
		reporter.search(ctx, t)
	}
}

func storeCampaign(settings gotest.Settings, site storecheck.Site, traits StoreTraits, waivers []StoreWaiver) storecheck.Campaign {
	campaign := storecheck.Campaign{
		Execute: site.Execute, Traits: scenario.Traits(traits),
		Seed: settings.Seed, Cases: 200, Budget: settings.Budget, ShrinkBudget: max(3*time.Second, settings.Budget/2),
	}
	if settings.Short {
		campaign.Cases, campaign.ShrinkBudget = 32, campaign.ShrinkBudget/2
	}
	for _, waiver := range waivers {
		campaign.Waivers = append(campaign.Waivers, storecheck.Waiver(waiver))
	}
	return campaign
}

// storeContext ends a little before go test's timeout, which would kill this
// process with its findings unreported and its child still running.
func storeContext(t *testing.T) (context.Context, context.CancelFunc) {
	if deadline, ok := t.Deadline(); ok {
		return context.WithDeadline(t.Context(), deadline.Add(-min(time.Until(deadline)/10, 2*time.Second)))
	}
	return context.WithCancel(t.Context())
}

// storeCalls counts each running test's calls of TestStore.
var storeCalls = struct {
	sync.Mutex
	byTest map[*testing.T]int
}{byTest: map[*testing.T]int{}}

func nextStoreSite(t *testing.T) storecheck.Site {
	storeCalls.Lock()
	defer storeCalls.Unlock()
	storeCalls.byTest[t]++
	t.Cleanup(func() {
		storeCalls.Lock()
		defer storeCalls.Unlock()
		delete(storeCalls.byTest, t)
	})
	return storecheck.Site{Test: t.Name(), Call: storeCalls.byTest[t]}
}

// serveStoreCase runs the parent's case, if it is for this site, and then ends the test.
func serveStoreCase(t *testing.T, site storecheck.Site, open func(string) (Store, error), traits StoreTraits) {
	served, err := site.Serve(t.Context(), drive.Subject{
		Open: func(dir string) (drive.Store, error) {
			store, err := open(dir)
			return drive.Store(store), err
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
