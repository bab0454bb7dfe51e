package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/subject/operator"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Narrate implements [campaign.Narrator]. It runs the case plainly, to tell the clock's
// moves and the timers between its records, and which fields of the function change.
func (s *Subject) Narrate(_ context.Context, f *campaign.Failure[Case]) {
	v, c := f.Violation, f.Case.operator
	if v.Problem == operator.Refused {
		v.Problem = "the operator throws on the sample's own records"
	}
	if c == nil || len(f.Case.Records) == 0 || s.jar.Err() != nil {
		return
	}
	transcript := c.runPlainly(f.Case.Records)
	v.Timeline = c.timeline(f.Case.Records, transcript, v.Key)
	if v.Promise == promise.SurvivesDrift {
		last := v.Timeline[len(v.Timeline)-1]
		last.Kind, last.Text = reports.Expired, "a millisecond passes while that record is handled, and state expires"
		v.Timeline = append(v.Timeline, last)
	}
	aboutFields := []promise.Promise{promise.Deterministic, promise.KeysIndependent, promise.SurvivesRestore}
	if len(transcript.ChangedFields) > 0 && slices.Contains(aboutFields, v.Promise) {
		v.Field = strings.Join(transcript.ChangedFields, ", ") + ", which the function changes as it works"
	}
}

func (c *checked) runPlainly(records []record) *host.Transcript {
	const finalTimers = 2
	s := c.open(host.Setup{WatchFields: true, MaxWork: 1 << 16})
	for _, r := range records {
		_ = s.Feed(r) // the transcript ends where it fails
	}
	timers := len(c.jar.states[c.index])
	for range finalTimers {
		next := int64(operator.Never)
		_ = s.Contents(func(it operator.Item) {
			if it.State == timers {
				next = min(next, it.Deadline)
			}
		})
		if next < operator.Never {
			_ = s.Advance(next)
		}
	}
	transcript, _ := s.session.Close()
	return transcript
}

// timeline shows the times from the first record's on.
func (c *checked) timeline(records []record, transcript *host.Transcript, key string) []reports.Moment {
	const mostTimers = 8
	var moments []reports.Moment
	for _, f := range transcript.Firings[:min(len(transcript.Firings), mostTimers)] {
		moments = append(moments, reports.Moment{
			At: f.Clock, Kind: reports.Other, Item: c.key(transcript.Keys[f.Key]).Shown,
			Text: fmt.Sprint("the timer for ", f.At, " fires"),
		})
	}
	for i, r := range records {
		own, _ := c.Key(r.Event) // a record need not reach the operator by itself
		moments = append(moments, reports.Moment{
			At: r.At, Kind: reports.Record, Item: own.Shown, Text: fmt.Sprintf("%d: %s", i, c.Show(r.Event)),
		})
	}
	slices.SortStableFunc(moments, func(a, b reports.Moment) int { return cmp.Compare(a.At, b.At) })
	for i := range moments {
		moments[i].Clock = "+" + display.Millis(moments[i].At-records[0].At)
	}
	moments[0].Clock = time.UnixMilli(moments[0].At).UTC().Format("2006-01-02 15:04:05.000")
	return operator.Abridge(moments, key)
}
