package main

import (
	"fmt"
	"time"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen"
)

var peaks = workload.Workload{
	Name: "peaks", About: "emits each value that beats the highest of its key, until that expires", TTL: time.Minute,
	Ints: newPeak[int64], Strings: newPeak[string],
	Format: func(key string, output workload.Output[string]) string {
		return fmt.Sprintf("%s peaks at %d", key, output[0].Value)
	},
}

type peak[K loadgen.Key] struct {
	workload.Settings
	highest *keyed.Value[int64]
}

func newPeak[K loadgen.Key](s workload.Settings) workload.Operator[K] { return &peak[K]{Settings: s} }

func (o *peak[K]) Open(sub *keyed.Subtask) error {
	o.highest = keyed.NewValue(sub, "highest", o.Values, o.TTL)
	return nil
}

func (o *peak[K]) Process(c *workload.Context[K], e loadgen.Event[K]) error {
	highest, found, err := o.highest.Get()
	if err != nil || found && e.Value <= highest {
		return err
	}
	c.Emit(workload.Output[K]{{Field: e.Key, Value: e.Value}})
	return o.highest.Set(e.Value)
}
