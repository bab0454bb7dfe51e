package trace_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
)

func ExampleReader() {
	const file = `Flights in January
Departs;From;To;Seats
2024-01-02 10:00;AMS;LIS;180
2024-01-02 10:05;LIS;AMS;full
`
	r, err := trace.NewReader(strings.NewReader(file), trace.Options{
		Name: "flights.csv", Key: []string{"from", "to"}, Value: "seats", Time: "departs",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()

	events := make([]loadgen.Event[string], 100)
	n, err := r.Read(context.Background(), events)
	fmt.Println(r.Layout())
	for _, e := range events[:n] {
		fmt.Println(e.Time, trace.Display(e.Key), e.Value)
	}
	fmt.Println(err)
	// Output:
	// separated by ";", header on line 2, 1 title line skipped
	// 1704189600000 AMS@LIS 180
	// flights.csv:4: value "full" is not a number
}
