package crash

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/harness/internal/launch"
	"github.com/keystress/keystress/harness/internal/runner"
	"github.com/keystress/keystress/internal/display"
)

// A block is the outputs of a stretch of records, or of the timers in a stretch of time.
type block struct {
	Timer bool
	Index int64
}

// A question is what a child is to find out about a replay. Without Blocks or a History,
// it sums up each block.
type question struct {
	RecordsPerBlock, MillisPerBlock int64
	// Blocks asks for their outputs.
	Blocks []block
	// History asks for the latest steps of its key that come before it, or belong to the same record.
	History *step
}

// A step is a record or an output, with its texts fit to print.
type step struct {
	launch.Step
	// KeyID stands for the whole key, and ID for that with the output and its origin.
	KeyID, ID uint64
}

// compareSteps orders steps as one subtask would come to them.
func compareSteps(a, b step) int {
	timersFirst := func(s step) int {
		if s.Timer {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Now, b.Now), timersFirst(a)-timersFirst(b), cmp.Compare(a.Position, b.Position))
}

// An answer is what a child has found.
type answer struct {
	// Records and Timers have the sum of the IDs in each block, by its index.
	Records, Timers map[int64]uint64
	Steps           []step
	// Earlier counts the steps of a history that were left out.
	Earlier int
	// First is the earliest step of all, if there was any.
	First *step
}

func newAnswer() answer { return answer{Records: map[int64]uint64{}, Timers: map[int64]uint64{}} }

func (a *answer) sums(timer bool) map[int64]uint64 {
	if timer {
		return a.Timers
	}
	return a.Records
}

// A surveyor is the [runner.Hooks] that answer a question.
type surveyor struct {
	runner.NoHooks
	question
	mu sync.Mutex
	answer
}

func (s *surveyor) Observer() func(launch.Step) { return s.observe }

func (s *surveyor) observe(seen launch.Step) {
	const historyLength = 16
	one := identify(seen)
	in := block{one.Timer, one.Position / s.RecordsPerBlock}
	if one.Timer {
		in.Index = one.Position / s.MillisPerBlock
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.First == nil || compareSteps(one, *s.First) < 0 {
		s.First = new(one.printable())
	}
	switch {
	case s.History != nil && one.KeyID == s.History.KeyID && compareSteps(one, *s.History) <= 0:
		s.Steps = append(s.Steps, one.printable())
		if len(s.Steps) > historyLength {
			s.Steps = s.Steps[1:]
			s.Earlier++
		}
	case !one.Output:
	case slices.Contains(s.Blocks, in):
		s.Steps = append(s.Steps, one.printable())
	default:
		s.sums(one.Timer)[in.Index] += one.ID
	}
}

func identify(seen launch.Step) step {
	s := step{Step: seen, KeyID: xxh3.HashString(seen.Key)}
	origin := binary.LittleEndian.AppendUint64(make([]byte, 0, 9), uint64(seen.Position))
	if seen.Timer {
		origin = append(origin, 1)
	}
	s.ID = xxh3.HashStringSeed(seen.Text, xxh3.HashSeed(origin, s.KeyID))
	return s
}

// printable returns the step with copies of its texts.
func (s step) printable() step {
	s.Key = fmt.Sprintf("%.80q", s.Key)
	s.Text = display.Printable(fmt.Sprintf("%.2000s", s.Text))
	return s
}
