package operatorcheck

import (
	"fmt"
	"math"
	"math/rand"

	"github.com/keystress/keystress/reports"
)

// Stamp gives events their clocks: the highest time so far, or without a Time,
// one millisecond each.
func (c *Checker[In, K, Out]) Stamp(events []In) []Record[In] {
	records, clock := make([]Record[In], len(events)), int64(math.MinInt64)
	for i, event := range events {
		at := int64(i)
		if c.Job.Time != nil {
			at = c.Job.Time(event)
		}
		clock = max(clock, at)
		records[i] = Record[In]{clock, event}
	}
	return records
}

// Delay moves the clock on at some records, as records of other keys could have
// done, to within a millisecond of when an earlier record's state expires.
func Delay[In any](random *rand.Rand, records []Record[In], ttls []int64) {
	for i := 1; i < len(records) && len(ttls) > 0; i++ {
		records[i].At = max(records[i].At, records[i-1].At)
		earlier, ttl := records[max(i-1-random.Intn(6), 0)].At, ttls[random.Intn(len(ttls))]
		if random.Intn(4) == 0 && earlier < math.MaxInt64-ttl {
			records[i].At = max(records[i].At, earlier+ttl-1+random.Int63n(3))
		}
	}
}

// Some returns a short stretch of events, with some left out.
func Some[In any](random *rand.Rand, events []In) (some []In) {
	const most = 60
	keep := 1 + random.Intn(4)
	for _, event := range events[random.Intn(1+max(len(events)-most, 0)):] {
		if len(some) < most && random.Intn(4) < keep {
			some = append(some, event)
		}
	}
	return some
}

// Timeline lists records.
func (c *Checker[In, K, Out]) Timeline(records []Record[In]) (timeline []reports.Moment) {
	const most = 40
	for i, r := range records[:min(len(records), most)] {
		timeline = append(timeline, reports.Moment{
			At: r.At, Kind: reports.Record, Item: c.showKey(c.keyOf(r)), Text: fmt.Sprintf("%d: %.200s", i, printer.Sprintf("%v", r.Event)),
		})
	}
	if left := len(records) - most; left > 0 {
		timeline = append(timeline, reports.Moment{At: records[most].At, Kind: reports.Other, Text: fmt.Sprintf("(%d more)", left)})
	}
	return timeline
}
