package campaign_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/internal/campaign"
)

func reduce(t *testing.T, budget time.Duration, run func([]int) campaign.Outcome) *campaign.Failure[[]int] {
	t.Helper()
	numbers := make([]int, 100)
	for i := range numbers {
		numbers[i] = i
	}
	f, err := campaign.Reduce(t.Context(), &lists{run: run}, numbers, budget)
	if err != nil || f == nil {
		t.Fatalf("got %v, %v", f, err)
	}
	return f
}

func hasBoth(c []int) bool { return slices.Contains(c, 17) && slices.Contains(c, 83) }

func TestShrinksToWhatMatters(t *testing.T) {
	f := reduce(t, time.Minute, func(c []int) campaign.Outcome { return breaksIf(hasBoth(c), "loops") })
	if !slices.Equal(f.Case, []int{17, 83}) || len(f.Original) != 100 || f.Flaky {
		t.Errorf("got %+v", f)
	}
}

func TestShrinkingDoesNotSlideToAnotherBug(t *testing.T) {
	for _, other := range []string{"timers/get", "loops/scan"} {
		f := reduce(t, time.Minute, func(c []int) campaign.Outcome {
			if hasBoth(c) {
				return breaksIf(true, "loops/get")
			}
			return breaksIf(true, other)
		})
		if !slices.Equal(f.Case, []int{17, 83}) || f.Violation.Name() != "loops/get" {
			t.Errorf("beside %s: got %s in %v", other, f.Violation.Name(), f.Case)
		}
	}
}

func TestAFlakyFailureIsShrunkAndMarked(t *testing.T) {
	runs := 0
	f := reduce(t, time.Minute, func(c []int) campaign.Outcome {
		runs++
		return breaksIf(hasBoth(c) && runs%5 == 1, "loops")
	})
	if !slices.Equal(f.Case, []int{17, 83}) || !f.Flaky || f.ShrinkingTimedOut {
		t.Errorf("got %v, flaky: %v", f.Case, f.Flaky)
	}
}

func TestAFailureThatNeverReturnsIsKept(t *testing.T) {
	runs := 0
	f := reduce(t, time.Minute, func([]int) campaign.Outcome {
		runs++
		return breaksIf(runs == 1, "loops")
	})
	if len(f.Case) != 100 || !f.Flaky {
		t.Errorf("got %d numbers, flaky: %v", len(f.Case), f.Flaky)
	}
}

func TestShrinkingKeepsToItsBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		f := reduce(t, 10*time.Second, func(c []int) campaign.Outcome {
			time.Sleep(time.Second)
			return breaksIf(hasBoth(c), "loops")
		})
		if took := time.Since(start); took > 12*time.Second || !hasBoth(f.Case) || len(f.Case) == 100 || f.Flaky {
			t.Errorf("after %v on the fake clock: got %v, flaky: %v", took, f.Case, f.Flaky)
		}
		if !f.Report().ShrinkingTimedOut {
			t.Error("the report does not say that shrinking ran out of time")
		}
	})
}

func ExampleShorter() {
	for shorter := range campaign.Shorter([]string{"a", "b", "c"}) {
		fmt.Print(shorter)
	}
	// Output: [a][b c][a b][a c][b c]
}
