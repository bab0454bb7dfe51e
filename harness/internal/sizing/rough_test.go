package sizing_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/sizing"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// Flink's sizes are estimates. A map with one entry for each key must still be told from one that leaks.
func TestRoughSizesKeepTheirTrend(t *testing.T) {
	const keys, steps = 1e7, 100
	for want, items := range map[figures.Trend]func(events float64) float64{
		figures.Rising:  func(events float64) float64 { return keys * -math.Expm1(-events/keys) },
		figures.Growing: func(events float64) float64 { return events },
	} {
		for seed := range uint64(10) {
			random := rand.New(rand.NewPCG(seed, 0))
			history := figures.StateHistory{Name: "totals", Kind: "map", Estimated: true}
			for step := range int64(steps) {
				events := (step + 1) * keys / steps
				seen := int64(items(float64(events)) * (1 + 0.015*random.NormFloat64()))
				history.Sizes = append(history.Sizes, figures.StateSize{Events: events, Millis: events, Items: seen, Bytes: seen})
			}
			result := &reports.Result{Run: &reports.Run{Events: keys, States: []figures.StateHistory{history}}}
			sizing.Apply(result, harness.Config{Load: loadgen.Spec{Dist: loadgen.Uniform, Keys: keys}})
			if got := result.Sizing.States[0]; got.Trend != want {
				t.Errorf("seed %d: got %s, want %s", seed, got.Trend, want)
			} else if got.Level != nil && math.Abs(float64(got.Level.Items)/keys-1) > 0.25 {
				t.Errorf("seed %d: it levels off at %d items, want about %d", seed, got.Level.Items, int64(keys))
			}
		}
	}
}
