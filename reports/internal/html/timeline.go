package html

import (
	"slices"

	"github.com/keystress/keystress/reports"
)

const (
	maxMoments = 100
	maxLanes   = 10
	// Dots overlap in the lanes of a longer timeline.
	maxMomentsInLanes = 24
)

// A failure is a violation, with its timeline drawn as a lane for each item.
type failure struct {
	reports.Violation
	Moments []moment
	Lanes   []lane
}

// A moment's Left is in percent. Moments are evenly spaced, since many share a
// millisecond and one may be an age after the rest.
type moment struct {
	reports.Moment
	Number int
	Left   float64
}

type lane struct {
	Item    string
	Moments []moment
}

func (p *page) newFailure(v reports.Violation) failure {
	f := failure{Violation: v}
	// The end is where it breaks.
	shown := v.Timeline[len(v.Timeline)-len(first(p, v.Timeline, maxMoments)):]
	for i, m := range shown {
		placed := moment{m, i + 1, 100 * (float64(i) + 0.5) / float64(len(shown))}
		f.Moments = append(f.Moments, placed)
		f.place(placed)
	}
	// Lanes are to show how several items take turns.
	items := slices.DeleteFunc(slices.Clone(f.Lanes), func(l lane) bool { return l.Item == "" })
	if len(items) < 2 || len(shown) > maxMomentsInLanes {
		f.Lanes = nil
	}
	return f
}

func (f *failure) place(m moment) {
	i := slices.IndexFunc(f.Lanes, func(l lane) bool { return l.Item == m.Item })
	switch {
	case i >= 0:
		f.Lanes[i].Moments = append(f.Lanes[i].Moments, m)
	case len(f.Lanes) < maxLanes || m.Item == "":
		f.Lanes = append(f.Lanes, lane{m.Item, []moment{m}})
	}
}
