// Package inspect says how a trace is read and what is in it, in one pass and bounded memory.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/feed"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/eventtime"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/keygroup"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
	"github.com/keystress/keystress/reports"
)

// Flags names those of a run that apply here too, besides those of a trace.
var Flags = []string{"events", "event-rate", "ttl", "key-groups", "state-dir"}

// Run reads the trace of a configuration, of which only that and the [Flags] count.
func Run(ctx context.Context, c settings.Config) (_ *reports.Result, err error) {
	if err := validate(c); err != nil {
		return nil, err
	}
	result := settings.NewResult(ctx, "inspect", 0, c.TraceFlags(Flags...))
	reader, file, err := feed.OpenTrace(forInspection(c))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reader.Close(), file.Close()) }()

	in := &inspector{Config: c, reader: reader, result: result}
	in.order.TTL = keyed.After(cmp.Or(c.TTL, time.Minute)).Millis
	if err := in.read(ctx); err != nil {
		return nil, err
	}
	in.report()
	result.Verdict = reports.Unchecked
	result.Seconds = time.Since(result.Started).Seconds()
	return result, nil
}

func validate(c settings.Config) error {
	switch {
	case c.Trace == nil:
		return errors.New("inspect needs --input")
	case c.EventRate > 0 && c.Trace.Options.Time != "":
		return errors.New("--event-rate sets generated times, so it cannot be combined with --time")
	case c.KeyGroups > keygroup.Max:
		return fmt.Errorf("there can be at most %d key groups, not %d", keygroup.Max, c.KeyGroups)
	}
	return nil
}

// forInspection needs no key, and spares the pass that finds the decimal places of values.
func forInspection(c settings.Config) settings.Config {
	t := *c.Trace
	t.Options.Keyless = true
	if t.Options.Value != "" && t.Options.Decimals == nil {
		t.Options.Decimals = new(0)
	}
	c.Trace = &t
	return c
}

// An inspector is one call of [Run].
type inspector struct {
	settings.Config
	reader *trace.Reader
	result *reports.Result

	order feed.Order
	keys  *keyStats // nil until there is an event with a key
}

// read takes the figures on a second goroutine, which costs about as much as reading.
func (in *inspector) read(ctx context.Context) error {
	const batches, batchSize = 4, 4096
	full := make(chan []loadgen.Event[string], batches)
	free := make(chan []loadgen.Event[string], batches)
	for range batches {
		free <- make([]loadgen.Event[string], batchSize)
	}
	var counting sync.WaitGroup
	counting.Go(func() {
		for events := range full {
			in.add(events)
			free <- events[:batchSize]
		}
	})
	defer counting.Wait()
	defer close(full)

	source := eventtime.Retime[string](in.reader, eventtime.Schedule{
		PerSecond: cmp.Or(in.EventRate, eventtime.DefaultRate),
	})
	for left := cmp.Or(in.Load.Events, math.MaxInt64); left > 0; {
		events := <-free
		n, err := source.Read(ctx, events[:min(batchSize, left)])
		full <- events[:n]
		left -= int64(n)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *inspector) add(events []loadgen.Event[string]) {
	// Only a trace that has no key column gives empty keys.
	if in.keys == nil && len(events) > 0 && events[0].Key != "" {
		in.keys = newKeyStats(cmp.Or(in.KeyGroups, keygroup.Default), keyed.After(in.TTL).Millis, events[0].Time)
	}
	in.order.Add(events)
	if in.keys != nil {
		in.keys.add(events)
	}
	if in.Progress != nil {
		in.Progress(in.order.Events)
	}
}

func (in *inspector) report() {
	const maxExample = 48
	summary := in.reader.Summary()
	t := &figures.Inspection{Layout: in.reader.Layout(), Rows: in.order.Events}
	in.result.Inspection = t
	for i, name := range summary.Columns {
		column := figures.Column{Name: shorten(name, maxName), Example: shorten(summary.Examples[i], maxExample)}
		t.Columns = append(t.Columns, column)
	}
	feed.NoteSkipped(in.result, summary)
	if in.keys == nil && t.Rows > 0 {
		in.note("give --key, and --time if there is one, to see the keys")
	}
	rate := in.EventRate
	if in.Trace.Options.Time != "" && t.Rows > 0 {
		t.Times = in.times()
		rate = t.EventRate
	} else if in.keys != nil {
		in.note(fmt.Sprintf("without --time, gaps and live keys take %s rows for a second; --event-rate changes that",
			display.Count(cmp.Or(rate, eventtime.DefaultRate))))
	}
	if in.keys != nil {
		t.Keys = in.keys.report()
		t.Generate = likeLoad(t.Keys, rate).Command("run")
	}
}

func (in *inspector) note(text string) { in.result.Notes = append(in.result.Notes, text) }

func (in *inspector) times() *figures.Times {
	o := &in.order
	t := &figures.Times{Earliest: o.Earliest, Latest: o.Latest(), LateRows: o.Late, MostLate: o.MostLate}
	t.Span = uint64(t.Latest - t.Earliest)
	if t.Span > 0 {
		t.EventRate = float64(o.Events-1) * 1000 / float64(t.Span)
	}
	in.doubtTimes(t.Span)
	return t
}

// doubtTimes notes what would make the figures of time misleading.
func (in *inspector) doubtTimes(span uint64) {
	const enoughEvents = 100 // for one step not to be most of the span by chance
	o := &in.order
	if in.Trace.Options.TimeUnit == "" && o.CountsFromZero() {
		in.note("the times are taken for milliseconds; give --time-unit if they are not")
	}
	switch {
	case o.SpoilsTTL():
		in.note(fmt.Sprintf("%s of the rows are more than %s behind the clock, which distorts gaps and live keys: %s",
			display.Percent(float64(o.Stale)/float64(o.Events)), display.Millis(o.TTL), o.Cause()))
	case o.Events >= enoughEvents && float64(o.Leap) > 0.9*float64(span):
		in.note(fmt.Sprintf("the clock leaps by %s at event %s, which distorts the rate and live keys",
			display.Span(float64(o.Leap)), humanize.Comma(o.LeapTo)))
	}
}

// likeLoad returns the flags that generate the fitted distribution.
func likeLoad(k *figures.Keys, rate float64) settings.Flags {
	flags := settings.Flags{{"dist", string(loadgen.Zipf)}}
	settings.AddFlag(&flags, "keys", k.FittedKeys)
	settings.AddFlag(&flags, "skew", fmt.Sprintf("%.2f", k.Skew))
	settings.AddFlag(&flags, "key-size", max(int(math.Round(k.MeanBytes)), len(fmt.Sprint(k.FittedKeys-1))))
	if rate > 0 {
		settings.AddFlag(&flags, "event-rate", strconv.FormatFloat(threeDigits(rate), 'f', -1, 64))
	}
	return flags
}

func threeDigits(n float64) float64 {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", n), 64) // it parses what it printed
	return rounded
}

// shorten makes a user's text fit to print, and cuts it between characters to at most so many bytes.
func shorten(text string, most int) string {
	if len(text) > most {
		for most > 0 && !utf8.RuneStart(text[most]) {
			most--
		}
		text = text[:most] + "…"
	}
	return display.Printable(text)
}
