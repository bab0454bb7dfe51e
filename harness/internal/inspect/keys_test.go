package inspect

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/loadgen"
)

type event = loadgen.Event[string]

func generate(t *testing.T, spec loadgen.Spec) []event {
	t.Helper()
	generator, err := loadgen.New[string](spec)
	if err != nil {
		t.Fatal(err)
	}
	events := make([]event, spec.Events)
	for n := 0; err == nil; {
		var more int
		more, err = generator.Read(t.Context(), events[n:])
		n += more
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return events
}

func inspectKeys(events []event, slots int) *figures.Keys {
	stats := newKeyStats(keygroup.Default, 0, events[0].Time)
	stats.sample = newSample(slots)
	stats.add(events)
	return stats.report()
}

func TestTheFittedSkewIsTheGeneratedOne(t *testing.T) {
	for _, skew := range []float64{0.5, 0.99, 1.5, 2} {
		for _, keys := range []int64{1000, 1_000_000} {
			events := generate(t, loadgen.Spec{Dist: loadgen.Zipf, Keys: keys, Skew: skew, Seed: 1, Events: 100_000})
			if got := inspectKeys(events, 1<<18).Skew; math.Abs(got-skew) > 0.05 {
				t.Errorf("%d keys with skew %g were fitted with %g", keys, skew, got)
			}
		}
	}
}

// The figures are worked out here by following every key.
func TestFiguresAgreeWithAPlainCount(t *testing.T) {
	const ttl = 10 * second
	events := generate(t, loadgen.Spec{Dist: loadgen.Zipf, Keys: 200_000, Skew: 0.9, Seed: 2, Events: 300_000})
	end := events[len(events)-1].Time
	counts, last := map[string]int64{}, map[string]int64{}
	var gaps []int64
	var lived, expired, atEnd, hottest int64
	for _, e := range events {
		if before, seen := last[e.Key]; seen {
			gaps = append(gaps, e.Time-before)
			lived += min(e.Time-before, ttl)
			expired += min((e.Time-before)/ttl, 1)
		}
		counts[e.Key]++
		last[e.Key] = e.Time
		hottest = max(hottest, counts[e.Key])
	}
	for _, time := range last {
		lived += min(end-time, ttl)
		atEnd += 1 - min((end-time)/ttl, 1)
	}
	slices.Sort(gaps)

	for slots, tolerance := range map[int]float64{sampleSlots: 0.001, 1 << 15: 0.08} {
		k := inspectKeys(events, slots)
		live := k.Live[slices.IndexFunc(k.Live, func(l figures.Live) bool { return l.TTL == ttl })]
		for name, c := range map[string][2]int64{
			"distinct keys": {k.Distinct, int64(len(counts))},
			"hottest":       {k.Hottest[0].Events, hottest},
			"tenth hottest": {k.Hottest[9].Events, counts[k.Hottest[9].Key]},
			"p90 of gaps":   {k.Gaps.P90, gaps[len(gaps)*9/10]},
			"mean live":     {live.Mean, lived / end},
			"live at end":   {live.AtEnd, atEnd},
			"expired":       {int64(live.ExpiredShare * float64(len(events))), expired},
			"fitted skew":   {int64(math.Round(k.Skew * 10)), 9},
		} {
			if got, want := float64(c[0]), float64(c[1]); math.Abs(got-want) > tolerance*want {
				t.Errorf("with %d slots, %s is %g, want %g", slots, name, got, want)
			}
		}
		if k.Estimated != (slots < sampleSlots) {
			t.Errorf("with %d slots, estimated is %t", slots, k.Estimated)
		}
	}
}

// Flink gives these keys to subtasks 5, 4 and 4 of 6, and so to 2, 2 and 2 of 2.
func TestBalanceIsFlinks(t *testing.T) {
	stats := newKeyStats(keygroup.Default, 0, 0)
	stats.add([]event{{Key: "apple"}, {Key: "banana"}, {Key: "orange"}})
	if got := stats.subtaskEvents(6); !slices.Equal(got, []int64{0, 0, 0, 2, 1, 0}) {
		t.Errorf("6 subtasks have %d events", got)
	}
	if got := stats.balance()[0]; got != (figures.Balance{Parallelism: 2, BusiestShare: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestALongKeyIsMarkedAsCut(t *testing.T) {
	got := showName(nameOf("a" + strings.Repeat("é", maxName)))
	if !strings.Contains(got, `é"…"é`) || !strings.Contains(got, "(401 bytes, ") {
		t.Errorf("got %q", got)
	}
}
