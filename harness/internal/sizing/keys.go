package sizing

import (
	"cmp"
	"math"

	"github.com/keystress/keystress/internal/keydist"
	"github.com/keystress/keystress/loadgen"
)

// A class is some keys that are equally busy.
type class struct {
	keys float64
	// events is how many each of them gets, on average.
	events float64
}

// A population is the keys of a generated load.
type population struct {
	// classes returns the keys that get any of so many consecutive events.
	classes func(events float64) []class
	// stay is the events for which a key stays busy.
	stay float64
}

func newPopulation(spec loadgen.Spec) *population {
	keys := float64(spec.Keys)
	hot := min(max(math.Round(cmp.Or(spec.HotKeys, keydist.HotKeys)*keys), 1), keys)
	share := cmp.Or(spec.HotShare, keydist.HotShare)
	spot := []class{{hot, share / hot}, {keys - hot, (1 - share) / (keys - hot)}}
	switch {
	case spec.Dist == loadgen.Churn:
		return churning(keys)
	case spec.Dist == loadgen.Zipf:
		return steady(zipf(keys, spec.Skew))
	case spec.Dist == loadgen.Hotspot && hot < keys:
		return steady(spot)
	case spec.Dist == loadgen.Moving && hot < keys:
		return moving(spot[0], spot[1], float64(cmp.Or(spec.Period, keydist.Period)))
	}
	return steady([]class{{keys, 1 / keys}})
}

// steady returns keys whose shares never change, given their classes for one event.
func steady(shares []class) *population {
	return &population{stay: math.Inf(1), classes: func(events float64) []class {
		classes := make([]class, len(shares))
		for i, c := range shares {
			classes[i] = class{c.keys, c.events * events}
		}
		return classes
	}}
}

// zipf takes the first ranks one by one, and then in classes that widen by a fifth.
func zipf(keys, skew float64) (classes []class) {
	var total float64
	for first := 1.0; first <= keys; {
		width := min(math.Ceil(first/5), keys-first+1)
		weight := math.Pow(first+(width-1)/2, -skew)
		classes = append(classes, class{width, weight})
		total += width * weight
		first += width
	}
	for i := range classes {
		classes[i].events /= total
	}
	return classes
}

// churning keys are busy for a while and then never again. Some are so for as much of a stretch
// of events as they can be, and on either side of those are keys that are for less and less of it.
func churning(atOnce float64) *population {
	const steps = 16
	stay := atOnce * keydist.EventsPerNewKey
	return &population{stay: stay, classes: func(events float64) []class {
		longest := min(events, stay)
		classes := []class{{math.Abs(events-stay) / keydist.EventsPerNewKey, longest / atOnce}}
		for i := range steps {
			overlap := longest * (float64(i) + 0.5) / steps
			classes = append(classes, class{2 * longest / steps / keydist.EventsPerNewKey, overlap / atOnce})
		}
		return classes
	}}
}

// moving keys take turns to be hot, for a period each.
func moving(hot, cold class, period float64) *population {
	keys := hot.keys + cold.keys
	return &population{stay: period, classes: func(events float64) []class {
		turns, partial := math.Modf(events / period)
		rounds := math.Floor(turns * hot.keys / keys)
		ahead := min(math.Mod(turns*hot.keys, keys), cold.keys)
		after := func(turns float64) float64 { return cold.events*events + (hot.events-cold.events)*turns*period }
		return []class{
			{ahead, after(rounds + 1)}, {hot.keys, after(rounds + partial)}, {cold.keys - ahead, after(rounds)},
		}
	}}
}

// sum adds up, over all keys, a function of how many of some consecutive events a key gets.
func (p *population) sum(events float64, of func(events float64) float64) (sum float64) {
	for _, c := range p.classes(events) {
		sum += c.keys * of(c.events)
	}
	return sum
}

// hottest returns the largest share of the events that a key has at any moment.
func (p *population) hottest() (share float64) {
	for _, c := range p.classes(1) {
		share = max(share, c.events)
	}
	return share
}
