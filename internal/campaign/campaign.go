package campaign

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Settings say which cases a campaign runs, and what it does with failures.
type Settings struct {
	// Seed and Shard alone decide the cases.
	Seed  uint64
	Shard Shard
	// FailFast ends the whole campaign at its first failure.
	FailFast bool
	// ShrinkBudget bounds the time that each search spends on shrinking: 10 s by default.
	ShrinkBudget time.Duration
	Waivers      Waivers
	// Unwaivable are the promises that no user of the subject can do without.
	Unwaivable []promise.Promise
	// Progress, if set, is told the number of cases after each.
	Progress func(cases int64)
}

// A Length says where a search ends.
type Length struct {
	// Cases and Budget end it, whichever comes first. Zero means no such limit.
	Cases  int
	Budget time.Duration
	// AtMost lets it go on after that, up to so many cases, while a witness is missing.
	AtMost int
}

// Usual returns the length of a search whose verdict does not depend on the speed
// of the machine: some cases, and up to ten times as many while a witness is missing.
func Usual(cases int) Length { return Length{Cases: cases, AtMost: 10 * cases} }

// A Campaign is the searches and replays on one subject, and what they have shown.
type Campaign[C any] struct {
	subject  Subject[C]
	settings Settings
	began    time.Time

	rounds       map[promise.Promise]int // of each aim that has been searched
	cases, steps int64
	witnesses    map[string]int64
	failures     []*Failure[C]
	notes        []string
	halted       string // why no more cases are run
	// hangTime is what the cases that hung have taken.
	hangTime time.Duration
	// waiting counts the cases that run in the background. Each sends its trial to waited.
	waiting int
	waited  chan trial[C]
}

// New returns a campaign that has run nothing yet. It fails if a waiver cannot be granted.
func New[C any](subject Subject[C], settings Settings) (*Campaign[C], error) {
	if err := settings.Waivers.validate(subject.Promises(), settings.Unwaivable); err != nil {
		return nil, err
	}
	return &Campaign[C]{
		subject: subject, settings: settings, began: time.Now(),
		rounds: map[promise.Promise]int{}, witnesses: map[string]int64{}, waited: make(chan trial[C]),
	}, nil
}

// Search runs cases of some aims in rotation, or of all if it is given none, and
// then shrinks the new failures. If a case cannot be run or ctx is done it returns
// the error, and the campaign keeps what was found until then.
func (c *Campaign[C]) Search(ctx context.Context, length Length, aims ...promise.Promise) error {
	aims, err := c.resolve(aims)
	if err != nil {
		return err
	}
	known := len(c.failures)
	err = c.explore(ctx, length, aims)
	if err := cmp.Or(err, c.collect(ctx, 0)); err != nil {
		return err
	}
	c.shrinkAll(ctx, c.failures[known:])
	return context.Cause(ctx)
}

func (c *Campaign[C]) resolve(aims []promise.Promise) ([]promise.Promise, error) {
	all := c.subject.Aims()
	for _, aim := range aims {
		if !slices.Contains(all, aim) {
			return nil, fmt.Errorf("no cases are aimed at %q; choose from %v", aim, all)
		}
	}
	switch {
	case len(aims) > 0:
		return slices.Clone(aims), nil
	case len(all) > 0:
		return slices.Clone(all), nil
	}
	return []promise.Promise{""}, nil
}

func (c *Campaign[C]) explore(ctx context.Context, length Length, aims []promise.Promise) error {
	// A subject that hangs in every case must not take hours to say so.
	hangLimit := c.hangTime + max(8*time.Second, length.Budget)
	for _, aim := range aims {
		c.rounds[aim] += 0 // it is part of the result even if no case is run
	}
	start := time.Now()
	for done := 0; ctx.Err() == nil; done++ {
		aims = slices.DeleteFunc(aims, c.hasEnded)
		if len(aims) == 0 || !c.wantsMore(length, done, time.Since(start), aims) {
			break
		}
		aim := aims[done%len(aims)]
		err := c.runNext(ctx, aim)
		if errors.Is(err, ErrNoMoreCases) {
			aims = slices.DeleteFunc(aims, func(other promise.Promise) bool { return other == aim })
		} else if err != nil {
			return err
		}
		if c.hangTime > hangLimit && !c.hasEnded(aim) {
			c.notes = append(c.notes, "the search ended early, because hangs took too long")
			break
		}
	}
	return context.Cause(ctx)
}

func isHang(v *verdict.Violation) bool { return v.Promise == promise.NoHang }

// hasEnded reports whether a series is to run no more cases.
func (c *Campaign[C]) hasEnded(aim promise.Promise) bool {
	return c.halted != "" || slices.ContainsFunc(c.failures, func(f *Failure[C]) bool {
		return f.Waiver == nil && (c.settings.FailFast || aim != "" && f.Aim == aim)
	})
}

func (c *Campaign[C]) wantsMore(length Length, done int, elapsed time.Duration, aims []promise.Promise) bool {
	hasCases := length.Cases == 0 || done < length.Cases
	hasTime := length.Budget == 0 || elapsed < length.Budget
	if hasCases && hasTime {
		return true
	}
	// More cases cannot turn a failure into a pass.
	return done < length.AtMost && !c.Failed() && slices.ContainsFunc(c.rows(aims), func(row reports.Promise) bool {
		return row.Waiver == "" && len(verdict.Missing(&row, c.witnesses)) > 0
	})
}

// runNext has gopter generate and run the next case of a series. gopter repeats a
// run only with the same number of cases, so each case is a run of its own.
func (c *Campaign[C]) runNext(ctx context.Context, aim promise.Promise) (err error) {
	draw := Draw{Aim: aim, Round: c.rounds[aim]}
	draw.Seed = c.seed(aim, c.settings.Shard.caseNumber(draw.Round))
	c.rounds[aim]++
	generate := func(parameters *gopter.GenParameters) *gopter.GenResult {
		draw.GenParameters = parameters
		var next C
		next, err = c.subject.Generate(ctx, draw)
		return gopter.NewGenResult(box[C]{next}, gopter.NoShrinker)
	}
	holds := func(b box[C]) bool {
		if err == nil {
			err = c.try(ctx, aim, b.c)
		}
		return err == nil
	}
	parameters := gopter.DefaultGenParameters().CloneWithSeed(draw.Seed)
	if result := prop.ForAll(holds, gopter.Gen(generate))(parameters); result.Error != nil {
		// gopter has caught a panic, as of a user's generator.
		err = fmt.Errorf("%w\n%s", result.Error, result.ErrorStack)
	}
	return err
}

func (c *Campaign[C]) seed(aim promise.Promise, number int) int64 {
	name := []byte(aim)
	if aim == "" {
		name = []byte("store") // any other name would change the cases that users' seeds give
	}
	return int64(xxh3.HashSeed(binary.LittleEndian.AppendUint64(name, uint64(number)), c.settings.Seed))
}

// A box keeps gopter from printing every case that it handles.
type box[C any] struct{ c C }

func (box[C]) String() string { return "" }
