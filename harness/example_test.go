package harness_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen"
)

type login struct {
	User string
	At   time.Time
}

// lastLogin remembers a user's latest login for an hour.
type lastLogin struct{ at *keyed.Value[int64] }

func (o *lastLogin) Open(sub *keyed.Subtask) error {
	o.at = keyed.NewValue(sub, "last", keyed.Int64(), keyed.After(time.Hour))
	return nil
}

func (o *lastLogin) Process(_ *keyed.Context[string, bool], l login) error {
	return o.at.Set(l.At.Unix())
}

// A few minutes of a job's time say how large its state will be.
func ExampleRun_sizing() {
	job := keyed.Job[login, string, bool]{
		KeyBy:    keyed.ByString(func(l login) string { return l.User }),
		Time:     func(l login) int64 { return l.At.UnixMilli() },
		Operator: func() keyed.Operator[login, string, bool] { return new(lastLogin) },
	}
	generate := func(_ *rand.Rand, i int) login { return login{"ann", time.Unix(int64(i), 0)} }

	result, err := harness.Run(context.Background(), harness.Config{
		Workload:  workload.FromJob("logins", job, generate),
		Backend:   harness.Backend{Name: "memory", Open: memory.Open},
		Load:      loadgen.Spec{Dist: loadgen.Uniform, Keys: 200_000, Events: 20_000},
		EventRate: 100,
		NoVerify:  true,
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	p := result.Sizing.Projection
	fmt.Printf("%.1g items after %v\n", float64(p.Items), time.Duration(p.AfterMillis*1e6).Round(time.Minute))
	// Output: 2e+05 items after 1h0m0s
}
