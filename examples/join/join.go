package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/keystress/keystress/engines/keyed"
)

// An Order is one side of the join.
type Order struct {
	Customer string
	Number   int
	Placed   time.Time
}

// A Payment is the other.
type Payment struct {
	Payer string
	Cents int
	Paid  time.Time
}

// A Record has either an order or a payment.
type Record struct {
	Order   *Order
	Payment *Payment
}

// A Match is an order with the payment that was joined to it, or with no cents if none came in time.
type Match struct {
	Order, Cents int
}

// patience is how long an order waits for a payment, and a payment for an order, in milliseconds.
const patience = 10 * 60 * 1000

// Job joins each customer's orders with their payments, first come first served.
func Job() keyed.Job[Record, string, Match] {
	return keyed.Job[Record, string, Match]{
		KeyBy: keyed.ByString(func(r Record) string {
			if r.Order != nil {
				return r.Order.Customer
			}
			return r.Payment.Payer
		}),
		Time: func(r Record) int64 {
			if r.Order != nil {
				return r.Order.Placed.UnixMilli()
			}
			return r.Payment.Paid.UnixMilli()
		},
		Operator: func() keyed.Operator[Record, string, Match] { return new(join) },
	}
}

// Generate makes a record a second, for the test and for load.
func Generate(random *rand.Rand, i int) Record {
	customer := fmt.Sprint("customer-", random.IntN(3))
	at := time.Date(2026, time.March, 1, 0, 0, i, 0, time.UTC)
	if random.IntN(2) == 0 {
		return Record{Order: &Order{Customer: customer, Number: i, Placed: at}}
	}
	return Record{Payment: &Payment{Payer: customer, Cents: 1 + random.IntN(5000), Paid: at}}
}

// A ticket is the place of a record in its side's queue.
type ticket struct{ Deadline, Position int64 }

// join keeps whichever side is waiting: an order's number, or a payment's cents.
type join struct {
	orders, payments *keyed.Map[ticket, int]
	timers           *keyed.Timers
}

func (o *join) Open(sub *keyed.Subtask) error {
	o.orders = keyed.NewMap(sub, "orders", keyed.Struct[ticket](), keyed.Int(), keyed.Forever)
	o.payments = keyed.NewMap(sub, "payments", keyed.Struct[ticket](), keyed.Int(), keyed.TTL{Millis: patience})
	o.timers = keyed.NewTimers(sub, o.onTimer)
	return nil
}

func (o *join) Process(c *keyed.Context[string, Match], r Record) error {
	own := ticket{Deadline: c.Now() + patience, Position: c.Position()}
	if r.Order != nil {
		cents, found, err := takeFirst(o.payments)
		if !found {
			return errors.Join(err, o.orders.Put(own, r.Order.Number), o.timers.Set(own.Deadline))
		}
		c.Emit(Match{Order: r.Order.Number, Cents: cents})
		return err
	}
	number, found, err := takeFirst(o.orders)
	if !found {
		return errors.Join(err, o.payments.Put(own, r.Payment.Cents))
	}
	c.Emit(Match{Order: number, Cents: r.Payment.Cents})
	return err
}

// takeFirst removes the head of a queue.
func takeFirst(queue *keyed.Map[ticket, int]) (value int, found bool, err error) {
	for entry, err := range queue.Entries() {
		if err != nil {
			return 0, false, err
		}
		return entry.Value, true, queue.Remove(entry.Field)
	}
	return 0, false, nil
}

func (o *join) onTimer(c *keyed.Context[string, Match], at int64) error {
	for entry, err := range o.orders.Entries() {
		if err != nil || entry.Field.Deadline > at {
			return err
		}
		c.Emit(Match{Order: entry.Value})
		if err := o.orders.Remove(entry.Field); err != nil {
			return err
		}
	}
	return nil
}
