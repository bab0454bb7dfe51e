package loadgen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/keystress/keystress/loadgen"
)

func ExampleNew() {
	gen, err := loadgen.New[string](loadgen.Spec{Dist: loadgen.Zipf, Keys: 1e9, Skew: 1.5, Seed: 1, KeySize: 12})
	if err != nil {
		log.Fatal(err)
	}
	gen.JumpTo(1e12)
	events := make([]loadgen.Event[string], 4)
	n, err := gen.Read(context.Background(), events)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range events[:n] {
		fmt.Println(e.Time, e.Key, e.Value)
	}
	// Output:
	// 1000000000000 000745781757 22
	// 1000000000001 000363815746 909
	// 1000000000002 000026341634 753
	// 1000000000003 000745781757 53
}

func ExamplePace() {
	gen, err := loadgen.New[int64](loadgen.Spec{Dist: loadgen.Uniform, Keys: 100})
	if err != nil {
		log.Fatal(err)
	}
	paced := loadgen.Pace(gen, 200)
	if _, err := paced.Read(context.Background(), make([]loadgen.Event[int64], 64)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(paced.Due(50).Sub(paced.Due(0)))
	// Output: 250ms
}
