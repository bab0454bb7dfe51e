package sizing

import (
	"math"
	"slices"

	"github.com/keystress/keystress/internal/figures"
)

// A state is one of a job's, with what is needed to look ahead.
type state struct {
	figures.StateHistory
	// timers are those of its operator, or nil.
	timers *figures.StateHistory
	keys   *population
	// perMilli is the events in a millisecond of the job's time.
	perMilli float64
}

// A future has the forecasts of a state. That of a measure that is not known is nil.
type future struct {
	items, bytes *forecast
}

// curveOf returns the sizes that are known, in some unit.
func curveOf(h *figures.StateHistory, measure func(figures.StateSize) int64, unit float64) (c curve) {
	for _, s := range h.Sizes {
		isLater := s.Events > 0 && (c == nil || s.Events > int64(c.last().events))
		if size := measure(s); size != figures.Unknown && isLater {
			c = append(c, point{float64(s.Events), float64(size) / unit})
		}
	}
	return c
}

func itemsOf(s figures.StateSize) int64 { return s.Items }
func bytesOf(s figures.StateSize) int64 { return s.Bytes }

// isEnough is false for a run that is short, or resumed another that was much longer.
func isEnough(c curve) bool { return len(c) >= leastPoints && c[0].events <= c.last().events/2 }

func (s state) foresee() (f future) {
	items := curveOf(&s.StateHistory, itemsOf, 1)
	bytes := curveOf(&s.StateHistory, bytesOf, 1)
	if isEnough(items) {
		f.items = new(s.evidence(false).foresee(items))
	}
	if !isEnough(bytes) {
		return f
	}
	// Bytes are counted in items of their first size, since it is items that come and go by chance.
	const guess = 32
	itemSize := float64(guess)
	if f.items != nil {
		late := items.last().events * 3 / 4
		itemSize = bytesPerItem(items.from(late), bytes.from(late))
		// Keys and counters gain a digit now and then, which is not to be taken for a leak.
		drift := 1.05
		if f.items.trend == figures.Level {
			drift = 1.15
		}
		if itemSize <= drift*bytesPerItem(items.from(late/3).until(late*2/3), bytes.from(late/3).until(late*2/3)) {
			f.bytes = f.items.times(itemSize)
			return f
		}
		itemSize = bytesPerItem(items[:1], bytes[:1])
	}
	f.bytes = new(s.evidence(true).foresee(curveOf(&s.StateHistory, bytesOf, itemSize))).times(itemSize)
	return f
}

func bytesPerItem(items, bytes curve) float64 {
	if items.mean().size == 0 {
		return 1
	}
	return max(bytes.mean().size/items.mean().size, 1)
}

func (f forecast) times(factor float64) *forecast {
	size := f.size
	f.size = func(events float64) float64 { return factor * size(events) }
	return &f
}

// evidence is for the state's items or, if they are growing in size, for its bytes.
func (s state) evidence(ofBytes bool) evidence {
	single := slices.Contains([]string{"value", "reducing", "aggregating"}, s.Kind)
	ttl := lifetime{bound: figures.ByTTL, after: s.span(s.TTLMillis)}
	ttl.limit = ttl.after
	switch {
	case ofBytes && single:
		// Each write renews all of a value, with whatever has been added to it.
		ttl.clearing, ttl.limit = keyWhenIdle, never
	case !rewrites(&s.StateHistory, ttl.after):
		ttl.clearing = itemFromFirst
	}
	e := evidence{keys: s.keys, single: single && !ofBytes, rough: s.Estimated}
	if s.timers != nil && s.span(s.timers.DelayMillis) < ttl.after {
		e.lifetimes = append(e.lifetimes, s.timerLifetime(ttl.limit))
	}
	if ttl.after == never {
		ttl = lifetime{bound: figures.ByKeys, after: never, limit: never}
	}
	e.lifetimes = append(e.lifetimes, ttl)
	return e
}

// span returns the events in some milliseconds. A time that is not known never comes.
func (s state) span(millis int64) float64 {
	const century = 100 * 365 * 24 * 3600e3
	if millis <= 0 || millis > century || s.perMilli == 0 {
		return never
	}
	return float64(millis) * s.perMilli
}

// timerLifetime tells from the way in which timers are set what they are for.
func (s state) timerLifetime(limit float64) lifetime {
	life := lifetime{bound: figures.ByTimers, after: s.span(s.timers.DelayMillis), limit: limit}
	pending := curveOf(s.timers, itemsOf, 1).until(life.after)
	if s.timers.Aligned || s.keys == nil || len(pending) == 0 {
		return life
	}
	end := pending.last()
	switch keys := (model{keys: s.keys, slots: 1}).written(end.events); {
	case end.size > keys+min(chance(keys), (end.events-keys)/2):
		// A key has several timers, so they are for its items.
	case rewrites(s.timers, life.after):
		life.clearing = keyWhenIdle
	default:
		life.clearing = keyFromFirst
	}
	return life
}

// rewrites reports whether a state had more writes than items when nothing had been cleared yet.
// It takes that for granted if it cannot be told.
func rewrites(h *figures.StateHistory, before float64) bool {
	for _, size := range slices.Backward(h.Sizes) {
		if float64(size.Events) < before {
			return size.Writes == 0 || size.Writes > size.Items
		}
	}
	return true
}

// outlook gives the future as a result holds it.
func (s state) outlook(f future) figures.Outlook {
	end := s.Sizes[len(s.Sizes)-1]
	o := figures.Outlook{Name: s.Name, Operator: s.Operator, Trend: figures.Untold, Items: end.Items, Bytes: end.Bytes}
	// Bytes may go on growing when items have stopped.
	slowest := f.items
	if slowest == nil || f.bytes != nil && f.bytes.trend != figures.Level && f.bytes.settling >= slowest.settling {
		slowest = f.bytes
	}
	if slowest == nil {
		return o
	}
	o.Trend, o.Bound = slowest.trend, slowest.bound
	events := float64(end.Events)
	if o.Trend != figures.Growing {
		o.Level = new(s.sizeAt(f, forever))
		o.Level.Events, o.Level.Millis = whole(slowest.settling), s.millis(slowest.settling)
	} else if hour := s.span(3600e3); hour != never {
		o.Hourly = new(s.sizeAt(f.since(events), hour))
	}
	for _, times := range []float64{2, 5, 10, 20, 50, 100} {
		o.Later = append(o.Later, s.sizeAt(f, times*events))
	}
	return o
}

// since returns the future of what is added after some events.
func (f future) since(events float64) future {
	added := func(f *forecast) *forecast {
		if f == nil {
			return nil
		}
		return &forecast{size: func(more float64) float64 { return f.size(events+more) - f.size(events) }}
	}
	return future{added(f.items), added(f.bytes)}
}

func (s state) sizeAt(f future, events float64) figures.StateSize {
	size := figures.StateSize{
		Events: whole(events), Millis: s.millis(events), Items: figures.Unknown, Bytes: figures.Unknown,
	}
	if f.items != nil {
		size.Items = whole(f.items.size(events))
	}
	if f.bytes != nil {
		size.Bytes = whole(f.bytes.size(events))
	}
	return size
}

func (s state) millis(events float64) int64 {
	if s.perMilli == 0 {
		return 0
	}
	return whole(events / s.perMilli)
}

// whole rounds an estimate, and keeps it small enough for several to be added up.
func whole(n float64) int64 { return int64(math.Round(min(max(n, 0), 1<<56))) }
