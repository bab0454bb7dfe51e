package compare

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// shard is one of two, of a campaign that needs the witnesses a and b.
func shard(index int, verdict reports.Verdict, witnessed ...string) *reports.Result {
	r := &reports.Result{
		Command: "verify", Verdict: verdict, Witnesses: map[string]int64{},
		Campaign: &reports.Campaign{Shards: []int{index}, ShardCount: 2, Cases: 5},
		Promises: []reports.Promise{
			{Name: "loops", Verdict: verdict, Hazards: []reports.Hazard{{Name: "a"}, {Name: "b"}}},
		},
	}
	for _, name := range witnessed {
		r.Witnesses[name]++
	}
	return r
}

func TestMergeShards(t *testing.T) {
	const pass, short = reports.Pass, reports.Inconclusive
	reseeded := shard(2, pass, "a", "b")
	reseeded.Seed = 9
	for want, parts := range map[string][]*reports.Result{
		"PASS  verify, 10 cases":        {shard(2, pass, "a", "b"), shard(1, pass, "a", "b")},
		"PASS":                          {shard(1, short, "a"), shard(2, short, "b")},
		"there was no witness of b":     {shard(1, short, "a"), shard(2, short, "a")},
		"INCONCLUSIVE  verify, 5 cases": {shard(1, pass, "a", "b")},
		"shards are missing: 1/2":       {shard(2, pass, "a", "b")},
		"FAIL  verify, 5 cases":         {shard(1, reports.Fail)},
		"FAIL":                          {shard(1, pass, "a", "b"), shard(2, reports.Fail)},
		"INTERRUPTED":                   {shard(1, pass, "a", "b"), shard(2, reports.Interrupted)},
		"shard 1/2 is there twice":      {shard(1, pass), shard(1, pass)},
		"seeds 0 and 9":                 {shard(1, pass), reseeded},
		"inspect the traces as one":     {{Inspection: new(figures.Inspection)}, {Seed: 1}},
		"cannot be merged":              {shard(1, pass), benchmark(1, 1, 1)},
	} {
		merged, err := Merge(parts...)
		got := fmt.Sprint(err)
		if err == nil {
			got = merged.Headline()
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestMergedRunsAreRepeats(t *testing.T) {
	run := func(perSecond float64, keys string) *reports.Result {
		return &reports.Result{
			Command: "run", Verdict: reports.Pass, Settings: map[string]string{"workload": "count", "keys": keys},
			Run: &reports.Run{Events: 1, EventsPerSecond: perSecond},
		}
	}
	merged, err := Merge(run(1, "5"), run(9, "5"), run(2, "5"))
	if err != nil || len(merged.Bench.Cells) != 1 || merged.Bench.Cells[0].Throughput.Median != 2 {
		t.Errorf("got %+v, %v; want one cell with a median of 2", merged, err)
	}
	if _, err := Merge(run(1, "5"), run(2, "6")); err == nil || !strings.Contains(err.Error(), "settings") {
		t.Error("runs with different settings were merged")
	}
}

func timedRun(second int64) *reports.Result {
	return &reports.Result{
		Command: "run", Verdict: reports.Pass, Started: time.Unix(second, 0),
		Run: &reports.Run{Events: 1, EventsPerSecond: 5, Digest: "0"},
	}
}

func TestNoRunCountsTwice(t *testing.T) {
	merge := func(parts ...*reports.Result) *reports.Result {
		merged, err := Merge(parts...)
		if err != nil {
			t.Fatal(err)
		}
		return merged
	}
	a, b, c := timedRun(1), timedRun(2), timedRun(3) // whose figures agree by chance
	unlisted := merge(benchmark(1e6, 1, 1), benchmark(2e6, 1, 1))
	unlisted.Parts = nil
	replay := &reports.Result{Command: "replay", Verdict: reports.Pass}
	for name, parts := range map[string][]*reports.Result{
		"a copy":                           {a, b, timedRun(1)},
		"a part":                           {merge(a, b), c, b},
		"a part of a part":                 {merge(merge(a, b), c), timedRun(4), b},
		"a shared part":                    {merge(a, b), timedRun(4), merge(c, b)},
		"a part that is not listed as one": {unlisted, benchmark(3e6, 1, 1), benchmark(2e6, 1, 1)},
		"a result without timings":         {replay, {Command: "replay", Seconds: 1}, replay},
	} {
		_, err := Merge(parts...)
		if got, ok := errors.AsType[*DuplicateError](err); !ok || *got != (DuplicateError{First: 0, Second: 2}) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSavedMergeOfOneRunIsNoEvidence(t *testing.T) {
	same := estimate(7, 7, 7, 7, 7)
	saved := &reports.Result{Command: "run", Verdict: reports.Pass, Bench: &figures.Bench{
		Cells: []figures.Cell{{Name: "count", Digest: "0", Throughput: same, P99: same, Memory: same}},
	}}
	got := Results(saved, saved, tenPercent)
	if got.Verdict != reports.Inconclusive || !strings.Contains(got.Reason, "more than once") {
		t.Errorf("got %q", got.Headline())
	}
}

func TestRepeatsWithOtherOutputsAreRefused(t *testing.T) {
	changed := timedRun(2)
	changed.Digest = "1"
	if _, err := Merge(timedRun(1), changed); err == nil || !strings.Contains(err.Error(), "different outputs") {
		t.Errorf("got %v", err)
	}
}

// A shard that is short of witnesses exits with 3, which must not stop the next.
func TestMergedCommandRunsEveryPart(t *testing.T) {
	first, second := shard(1, reports.Inconclusive, "a"), shard(2, reports.Inconclusive, "b")
	first.Repeat, second.Repeat = "one", "two"
	if merged, err := Merge(first, second); err != nil || merged.Repeat != "one; two" {
		t.Errorf("got %+v, %v", merged, err)
	}
}
