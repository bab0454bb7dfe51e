package check_test

import (
	"context"
	"fmt"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/properties/fault"
)

// A counter counts each word.
type counter struct{ seen *keyed.Value[int64] }

func (o *counter) Open(sub *keyed.Subtask) error {
	o.seen = keyed.NewValue(sub, "seen", keyed.Int64(), keyed.Forever)
	return nil
}

func (o *counter) Process(*keyed.Context[string, int64], string) error {
	n, _, err := o.seen.Get()
	if err != nil {
		return err
	}
	return o.seen.Set(n + 1)
}

func ExampleJob() {
	ctx := context.Background()
	checked, checker, _ := check.Job(ctx, keyed.Job[string, string, int64]{
		Source:   keyed.FromSlice([]string{"apple", "pear"}),
		KeyBy:    keyed.ByString(func(word string) string { return word }),
		Operator: func() keyed.Operator[string, string, int64] { return new(counter) },
	}, check.Options{})

	// With a backend that ignores keys, there is something to find.
	for _, f := range fault.All() {
		if f.Name == "state-in-field" {
			checked = fault.Plant(f, checked)
		}
	}
	_, err := checked.Run(ctx)
	report, _ := checker.Report(err)
	fmt.Println(report.Violation.Promise, report.Violation.Key, report.Violation.Problem)
	// Output: isolation "pear" a read gave the value of key "apple"
}
