package crash

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/multiset"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A leg is a stretch of the input that one process handled, and whose work was kept.
type leg struct {
	settings.Config
	from int64
}

// addLeg records that a process went on from a position. What others did past it is void.
func (c *test) addLeg(config settings.Config, from int64) {
	c.legs = slices.DeleteFunc(c.legs, func(l leg) bool { return l.from >= from })
	c.legs = append(c.legs, leg{config, from})
}

// firstDifference returns the first output in which the job differs from a run that never
// stopped, or nil if it cannot find one.
//
// To keep every output would slow each test and could fill the disk. So the job is replayed
// with the same restores: once to find the stretch in which the outputs first differ, and
// once more for the outputs in that stretch.
func (c *test) firstDifference(ctx context.Context) (*verdict.Violation, error) {
	const blocks = 4096
	unbroken := []leg{{Config: c.Config}}
	unbroken[0].Fault = nil
	q := question{RecordsPerBlock: 1 + c.result.Events/blocks, MillisPerBlock: 1 + c.clockSpan()/blocks}
	want, got, err := c.replayBoth(ctx, unbroken, q)
	if err != nil {
		return nil, err
	}
	for _, timer := range []bool{false, true} {
		if index, ok := leastDifferent(want.sums(timer), got.sums(timer)); ok {
			q.Blocks = append(q.Blocks, block{timer, index})
		}
	}
	if q.Blocks == nil {
		return nil, nil
	}
	want, got, err = c.replayBoth(ctx, unbroken, q)
	d, found := differenceOf(want.Steps, got.Steps)
	if err != nil || !found {
		return nil, err
	}
	q.Blocks, q.History = nil, &d.at
	history, err := c.replay(ctx, unbroken, q)
	return d.violation(history.answer, got.restores), err
}

// clockSpan returns the milliseconds that the job's clock went through.
func (c *test) clockSpan() int64 {
	if len(c.result.States) == 0 {
		return 0
	}
	sizes := c.result.States[0].Sizes
	return max(sizes[len(sizes)-1].Millis-sizes[0].Millis, 0)
}

// leastDifferent returns the least index whose sums differ.
func leastDifferent(a, b map[int64]uint64) (index int64, found bool) {
	indexes := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	indexes = slices.DeleteFunc(indexes, func(i int64) bool { return a[i] == b[i] })
	if len(indexes) == 0 {
		return 0, false
	}
	return slices.Min(indexes), true
}

// A replayed is the answers of all legs together.
type replayed struct {
	answer
	// restores has the first step of each leg but the first, with a text that describes the leg.
	restores []step
}

func (c *test) replayBoth(ctx context.Context, unbroken []leg, q question) (want, got replayed, err error) {
	want, err = c.replay(ctx, unbroken, q)
	if err == nil {
		got, err = c.replay(ctx, c.legs, q)
	}
	return want, got, err
}

// replay runs each leg in a process of its own, unchecked and undisturbed.
func (c *test) replay(ctx context.Context, legs []leg, q question) (all replayed, err error) {
	dir := filepath.Join(c.dir, "replay")
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	all.answer = newAnswer()
	for i, l := range legs {
		a := attempt{Config: l.Config, plan: plan{Question: &q}}
		a.NoVerify, a.Rate = true, 0
		a.Checkpoints = settings.Checkpoints{Dir: dir, Resume: i > 0}
		if i+1 < len(legs) {
			a.Load.Events = legs[i+1].from
		}
		report, err := c.runChild(ctx, a)
		if err != nil {
			return all, err
		}
		if report.answer == nil {
			break // the job has failed, and what came before may say why
		}
		all.add(l, report.answer)
	}
	return all, nil
}

func (r *replayed) add(l leg, a *answer) {
	for _, timer := range []bool{false, true} {
		for index, sum := range a.sums(timer) {
			r.sums(timer)[index] += sum
		}
	}
	r.Steps = append(r.Steps, a.Steps...)
	r.Earlier += a.Earlier
	if l.from > 0 && a.First != nil {
		restore := *a.First
		restore.Text = fmt.Sprintf("killed, and restored after %d records, on %s at parallelism %d",
			l.from, l.Backend.Name, l.Parallelism)
		r.restores = append(r.restores, restore)
	}
}

// A difference is the outputs of one record or timer that only one side has.
type difference struct {
	at             step
	missing, extra []step
}

func differenceOf(want, got []step) (d difference, found bool) {
	d.missing, d.extra = without(want, got), without(got, want)
	all := slices.Concat(d.missing, d.extra)
	if len(all) == 0 {
		return d, false
	}
	d.at = slices.MinFunc(all, compareSteps)
	elsewhere := func(s step) bool { return s.KeyID != d.at.KeyID || compareSteps(s, d.at) != 0 }
	d.missing, d.extra = slices.DeleteFunc(d.missing, elsewhere), slices.DeleteFunc(d.extra, elsewhere)
	return d, true
}

// without returns the steps that are left once each of the others has cancelled its like.
func without(steps, others []step) []step {
	return multiset.Without(steps, others, func(s step) uint64 { return s.ID })
}

func (d difference) violation(history answer, restores []step) *verdict.Violation {
	v := &verdict.Violation{
		Promise: promise.Checkpoints, Problem: "a key's outputs are not those of a run that never stopped",
		Where: d.at.origin(), Key: d.at.Key,
		Detail: "Likely cause: the job keeps something outside keyed state, as in a field or a global, or in a part " +
			"of a value that its codec drops.\nproperties.TestOperator shrinks such a fault to a few records.",
		History: true,
	}
	v.Expected, v.Actual = d.texts("no such output")
	v.Timeline = append(d.timeline(history, restores),
		reports.Moment{At: d.at.Now, Kind: reports.Broken, Item: d.at.Key, Text: "got " + v.Actual})
	return v
}

// texts returns that of the first step on each side, or none for a side that has no step.
func (d difference) texts(none string) (expected, actual string) {
	expected, actual = none, none
	if len(d.missing) > 0 {
		expected = d.missing[0].Text
	}
	if len(d.extra) > 0 {
		actual = d.extra[0].Text
	}
	return fromDifference(expected, actual)
}

// fromDifference cuts long texts down to where they start to differ.
func fromDifference(a, b string) (string, string) {
	const context, most = 100, 300
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if cut := same - context; cut > 0 {
		for !utf8.RuneStart(a[cut]) {
			cut--
		}
		a, b = "…"+a[cut:], "…"+b[cut:]
	}
	return fmt.Sprintf("%.*s", most, a), fmt.Sprintf("%.*s", most, b)
}

// timeline tells the key's history in the run that never stopped, with the other's restores among it.
func (d difference) timeline(history answer, restores []step) (moments []reports.Moment) {
	tellRestoresUntil := func(s step) {
		for len(restores) > 0 && compareSteps(restores[0], s) <= 0 {
			moments = append(moments, reports.Moment{At: restores[0].Now, Kind: reports.Other, Text: restores[0].Text})
			restores = restores[1:]
		}
	}
	if history.Earlier > 0 {
		text := fmt.Sprintf("(%d earlier records and outputs)", history.Earlier)
		moments = append(moments,
			reports.Moment{At: history.Steps[0].Now, Kind: reports.Other, Text: text, Skipped: history.Earlier})
	}
	for _, s := range history.Steps {
		tellRestoresUntil(s)
		moment := reports.Moment{At: s.Now, Kind: reports.Record, Item: s.Key}
		moment.Text = fmt.Sprintf("%d: %.200s", s.Position, s.Text)
		if s.Output {
			moment.Kind, moment.Text = reports.Output, fmt.Sprintf("%.200s from %s", s.Text, s.origin())
		}
		moments = append(moments, moment)
	}
	tellRestoresUntil(d.at)
	return moments
}

func (s step) origin() string {
	if s.Timer {
		return fmt.Sprintf("the timer at %d ms", s.Position)
	}
	return fmt.Sprint("record ", s.Position)
}
