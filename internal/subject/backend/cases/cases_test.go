package cases_test

import (
	"bytes"
	"fmt"
	"math/bits"
	"math/rand"
	"slices"
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/subject/backend/cases"
)

// campaign returns the cases of the rounds that go test runs.
func campaign(seed int64) (all []*script.Case) {
	random := rand.New(rand.NewSource(seed))
	for round := range 80 {
		for _, family := range cases.Families {
			all = append(all, family.Generate(random, round, cases.Extreme))
		}
	}
	return all
}

// sizes yields the size in each dimension that a case has when it comes to a restore.
func sizes(c *script.Case, yield func(dimension string, size int)) {
	segments := c.Segments()
	if len(segments) == 1 {
		return
	}
	yield("key groups", c.Groups())
	yield("subtasks", segments[0].Parallelism)
	yield("states", len(c.States))
	yield("restores", len(segments)-1)
	checkpoints := 0
	for i, step := range c.Steps[:segments[0].Saved] {
		if step.Op == script.Checkpoint {
			checkpoints++
		}
		if !slices.Contains([]script.Op{script.Set, script.Add, script.Put, script.Fill, script.SetTimer}, step.Op) {
			continue
		}
		state := c.States[step.State]
		yield("key bytes", len(c.Key(script.Record{Step: i})))
		yield("value bytes", state.Size)
		yield("keys", step.Keys.Count)
		yield(fmt.Sprint("items in a ", state.Kind), step.Count)
		if state.Kind == probe.TimersKind {
			yield("timers", step.Keys.Count)
		}
	}
	yield("checkpoints", checkpoints)
}

func TestEverySeedRestoresEachSizeAtItsTop(t *testing.T) {
	tops := map[string]int{
		"key groups": keygroup.Max, "subtasks": script.MaxParallelism, "states": 257, "restores": 17,
		"checkpoints": 257, "key bytes": engines.MaxKey, "value bytes": engines.MaxValue, "keys": 1 << 19,
		"items in a map": 1 << 17, "items in a list": 1 << 16, "timers": 1 << 16,
	}
	for seed := range int64(3) {
		reached := map[string]int{}
		powers := map[int]bool{}
		for _, c := range campaign(seed) {
			if err := c.CheckSize(); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			sizes(c, func(dimension string, size int) {
				reached[dimension] = max(reached[dimension], size)
				if dimension == "value bytes" {
					powers[bits.Len(uint(size))] = true
				}
			})
		}
		for dimension, top := range tops {
			if reached[dimension] < top {
				t.Errorf("seed %d has %s up to %d, not %d", seed, dimension, reached[dimension], top)
			}
		}
		for power := 4; power <= 20; power++ {
			if !powers[power] {
				t.Errorf("seed %d has no value of under 2^%d bytes and half that or more", seed, power)
			}
		}
	}
}

// A failure is of no use if its case, or what that has shrunk to, cannot be read again.
func TestCasesAndSimplerOnesCanBeSaved(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	saveAndRead := func(c *script.Case) {
		t.Helper()
		var first, second bytes.Buffer
		c.Name = "case"
		err := script.Write(&first, c)
		if err != nil {
			t.Fatal(err)
		}
		read, err := script.Read("case.json", bytes.NewReader(first.Bytes()))
		if err == nil {
			err = script.Write(&second, read[0])
		}
		if err != nil || first.String() != second.String() {
			t.Fatalf("%v\n%.2000s", err, &first)
		}
	}
	for _, c := range campaign(1) {
		if len(c.Steps) > 12 || len(c.Steps[0].Key) > 100 {
			continue
		}
		saveAndRead(c)
		for simpler := range cases.Simpler(c) {
			if c.Steps[0].Keys.Count > 0 && random.Intn(8) == 0 {
				saveAndRead(simpler)
			}
		}
	}
}
