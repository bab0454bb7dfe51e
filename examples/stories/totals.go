package stories

import (
	"fmt"

	"github.com/keystress/keystress/engines/keyed"
)

// A Sale is an amount of a fruit: one purchase going in, and the total coming out.
type Sale struct {
	Fruit  string
	Amount int
}

func (s Sale) String() string { return fmt.Sprintf("%s:%d", s.Fruit, s.Amount) }

// Totals emits a fruit's running total for each sale.
func Totals() keyed.Job[Sale, string, Sale] {
	return keyed.Job[Sale, string, Sale]{
		KeyBy:       keyed.ByString(func(s Sale) string { return s.Fruit }),
		Operator:    func() keyed.Operator[Sale, string, Sale] { return new(stateTotals) },
		Parallelism: 6,
	}
}

// TotalsWithoutKey is [Totals] done wrong: it has keyed state and no key.
func TotalsWithoutKey() keyed.Job[Sale, string, Sale] {
	job := Totals()
	job.KeyBy = keyed.Selector[Sale, string]{}
	return job
}

// TotalsInGoMap is [Totals] done wrong in a way that shows only after a crash: it
// keeps the keys apart, but where no checkpoint finds them.
func TotalsInGoMap() keyed.Job[Sale, string, Sale] {
	job := Totals()
	job.Operator = func() keyed.Operator[Sale, string, Sale] { return goMapTotals{} }
	return job
}

type stateTotals struct{ totals *keyed.Map[string, int] }

func (o *stateTotals) Open(sub *keyed.Subtask) error {
	o.totals = keyed.NewMap(sub, "totals", keyed.String(), keyed.Int(), keyed.Forever)
	return nil
}

func (o *stateTotals) Process(c *keyed.Context[string, Sale], sale Sale) error {
	total, _, err := o.totals.Get(sale.Fruit)
	if err != nil {
		return err
	}
	total += sale.Amount
	c.Emit(Sale{sale.Fruit, total})
	return o.totals.Put(sale.Fruit, total)
}

type goMapTotals map[string]int

func (goMapTotals) Open(*keyed.Subtask) error { return nil }

func (o goMapTotals) Process(c *keyed.Context[string, Sale], sale Sale) error {
	o[sale.Fruit] += sale.Amount
	c.Emit(Sale{sale.Fruit, o[sale.Fruit]})
	return nil
}
