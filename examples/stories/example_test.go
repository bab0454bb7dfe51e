package stories_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/examples/stories"
)

// show feeds events to a job, and prints its outputs as Flink does.
func show[In, Out any](job keyed.Job[In, string, Out], events ...In) {
	job.Sink = keyed.Each(func(o keyed.Output[string, Out]) error {
		_, err := fmt.Printf("%d> %v\n", o.Subtask+1, o.Value)
		return err
	})
	driver, err := keyed.NewDriver(context.Background(), job)
	if err == nil {
		err = errors.Join(driver.Feed(events...), driver.Close())
	}
	if err != nil {
		fmt.Println(err)
	}
}

func ExampleClicks() {
	noon := time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)
	show(stories.Clicks(),
		stories.Click{At: noon, Route: "north", Page: "map", Count: 1},
		stories.Click{At: noon.Add(time.Hour), Route: "north", Page: "fares", Count: 2},
		stories.Click{At: noon.Add(2 * time.Hour), Route: "north", Page: "times", Count: 3},
	)
	// Output:
	// 1> map[map:1]
	// 1> map[fares:2 map:1]
	// 1> map[fares:2 times:3]
}

func ExamplePairs() {
	show(stories.Pairs(), "b", "b", "b", "c", "c", "c", "d", "d", "d")
	// Output:
	// 1> bb
	// 1> cc
	// 2> dd
}

func ExamplePairsInField() {
	show(stories.PairsInField(), "b", "b", "b", "c", "c", "c", "d", "d", "d")
	// Output:
	// 1> bb
	// 1> bc
	// 1> cc
	// 2> dd
}

func ExampleTotals() {
	show(stories.Totals(), []stories.Sale{
		{Fruit: "apple", Amount: 5}, {Fruit: "banana", Amount: 3}, {Fruit: "apple", Amount: 2},
		{Fruit: "orange", Amount: 4}, {Fruit: "apple", Amount: 22},
	}...)
	// Output:
	// 5> apple:5
	// 4> banana:3
	// 5> apple:7
	// 4> orange:4
	// 5> apple:29
}

func ExampleTotalsWithoutKey() {
	show(stories.TotalsWithoutKey(), stories.Sale{Fruit: "apple", Amount: 5})
	// Output: the job has no key selector: keyed state can only be used while a keyed record is handled
}
