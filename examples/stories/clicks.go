package stories

import (
	"time"

	"github.com/keystress/keystress/engines/keyed"
)

// A Click says how often a page has been clicked on a route.
type Click struct {
	At          time.Time
	Route, Page string
	Count       int
}

// Pages are the counts of a route, by page.
type Pages = map[string]int

// ClicksTTL is how long a page is remembered after its count last changed.
const ClicksTTL = 2 * time.Hour

// Clicks emits all of a route's counts whenever one changes.
func Clicks() keyed.Job[Click, string, Pages] { return clicksJob(readEntries) }

// ClicksWithGet is [Clicks] done wrong. It gives the same outputs here, where the
// clock stands still during a record. On Flink a page can expire between the
// loop's step and the get, and the loop then throws.
func ClicksWithGet() keyed.Job[Click, string, Pages] { return clicksJob(getEachField) }

type counts = *keyed.Map[string, int]

func clicksJob(read func(counts) (Pages, error)) keyed.Job[Click, string, Pages] {
	return keyed.Job[Click, string, Pages]{
		KeyBy:    keyed.ByString(func(c Click) string { return c.Route }),
		Time:     func(c Click) int64 { return c.At.UnixMilli() },
		Operator: func() keyed.Operator[Click, string, Pages] { return &clicks{read: read} },
	}
}

type clicks struct {
	counts counts
	read   func(counts) (Pages, error)
}

func (o *clicks) Open(sub *keyed.Subtask) error {
	o.counts = keyed.NewMap(sub, "counts", keyed.String(), keyed.Int(), keyed.After(ClicksTTL))
	return nil
}

func (o *clicks) Process(c *keyed.Context[string, Pages], click Click) error {
	count, found, err := o.counts.Get(click.Page)
	if err != nil || found && count == click.Count {
		return err
	}
	if err := o.counts.Put(click.Page, click.Count); err != nil {
		return err
	}
	pages, err := o.read(o.counts)
	if err == nil {
		c.Emit(pages)
	}
	return err
}

func readEntries(m counts) (Pages, error) {
	pages := Pages{}
	for entry, err := range m.Entries() {
		if err != nil {
			return nil, err
		}
		pages[entry.Field] = entry.Value
	}
	return pages, nil
}

func getEachField(m counts) (Pages, error) {
	pages := Pages{}
	for page, err := range m.Fields() {
		if err == nil {
			pages[page], _, err = m.Get(page)
		}
		if err != nil {
			return nil, err
		}
	}
	return pages, nil
}
