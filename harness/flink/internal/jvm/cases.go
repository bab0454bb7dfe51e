package jvm

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/keystress/keystress/internal/script"
)

// ops are those that an [Oracle] takes. The rest steer keystress's own runtime.
var ops = []script.Op{
	script.Get, script.Set, script.Add, script.AddAll, script.Clear, script.Contains,
	script.Put, script.Remove, script.IsEmpty, script.Entries, script.Fill, script.Tick,
}

// Restrict returns a copy of a case without the ops and settings that an [Oracle]
// refuses. The parallelism, key groups, batch and cache stay,
// since no answer depends on them.
func Restrict(c *script.Case) *script.Case {
	plain := settingsOf(c)
	plain.Steps = Rewrite(c.Steps, func(_, s *script.Step) bool { return slices.Contains(ops, s.Op) })
	return plain
}

func settingsOf(c *script.Case) *script.Case {
	return &script.Case{
		Name: c.Name, States: c.States, Steps: c.Steps, Parallelism: c.Parallelism,
		KeyGroups: c.KeyGroups, Batch: c.Batch, Background: c.Background, Cache: c.Cache,
	}
}

// Rewrite returns a copy of steps in which keep has seen each, those in bodies
// too, with the loop that it is in or nil. It may change a step, or drop it.
func Rewrite(steps []script.Step, keep func(loop, s *script.Step) bool) []script.Step {
	return rewrite(nil, steps, keep)
}

func rewrite(loop *script.Step, steps []script.Step, keep func(loop, s *script.Step) bool) (kept []script.Step) {
	for _, s := range steps {
		if keep(loop, &s) {
			s.Body = rewrite(&s, s.Body, keep)
			kept = append(kept, s)
		}
	}
	return kept
}

// refuse says what in a case Flink cannot do.
func refuse(c *script.Case) (err error) {
	if !reflect.DeepEqual(settingsOf(c), c) {
		return errors.New(`on Flink a case takes no settings that steer keystress's own runtime, such as "fail"`)
	}
	Rewrite(c.Steps, func(_, s *script.Step) bool {
		if err == nil && !slices.Contains(ops, s.Op) {
			err = fmt.Errorf("op %q steers keystress's own runtime, so it cannot run on Flink", s.Op)
		}
		return true
	})
	return err
}
