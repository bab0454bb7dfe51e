package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/keystress/keystress/internal/check"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// A recorder collects the timeline of a case. The methods of a nil recorder do nothing.
type recorder struct {
	names
	c        *script.Case
	expected *verdict.Violation

	mu      sync.Mutex
	moments []*reports.Moment
	// lastSeen has the time of each key's latest record.
	lastSeen sync.Map
}

// A long case keeps this many of its first moments, and at least as many of its last.
const keptMoments = 50_000

func (r *recorder) add(m reports.Moment) *reports.Moment {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.moments = append(r.moments, &m)
	if len(r.moments) == 3*keptMoments {
		var middle []*reports.Moment
		for _, kept := range abridge(r.moments[keptMoments:2*keptMoments], r.expected) {
			middle = append(middle, &kept)
		}
		r.moments = slices.Replace(r.moments, keptMoments, 2*keptMoments, middle...)
	}
	return &m
}

// expiries records a key's items that have expired since its last record.
func (r *recorder) expiries(k *keyChecker) {
	if r == nil {
		return
	}
	last, seen := r.lastSeen.Swap(string(k.key), k.at)
	if !seen || last == k.at {
		return
	}
	k.model.Expired(last.(int64), func(state int, field string, deadline int64) {
		r.add(reports.Moment{
			At: deadline, Kind: reports.Expired, Item: r.item(k.key, state, &field),
			Text: "its TTL is over",
		})
	})
}

// tap records what happens between steps.
func (r *recorder) tap(record check.Record, a *probe.Access) {
	if a == nil || a.Op != probe.OpSweep && a.Op != probe.OpFireTimer {
		return
	}
	name := record.Subtask.Declarations()[a.State].Name
	hasName := func(state script.State) bool { return state.StoredName() == name }
	state := slices.IndexFunc(r.c.States, hasName)
	m := reports.Moment{
		At: a.Now, Kind: reports.Swept, Text: "removed by cleanup",
		Item: r.item(a.Key, state, new(string(a.Field))),
	}
	if a.Op == probe.OpFireTimer {
		m.Kind = reports.Other
		m.Text = fmt.Sprintf("the timer for %d ms fires", a.Timer)
	}
	r.add(m)
}

// restored starts the text of a restore, which takes the clock back to its checkpoint.
const restored = "the job is restored from "

// restore records that a segment goes on from the checkpoint of the one before.
func (r *recorder) restore(before, after script.Segment) {
	if r == nil {
		return
	}
	text := restored + "a checkpoint that is taken now"
	if before.Saved < before.To {
		text = restored + "that checkpoint, and does the steps since then again"
	}
	if after.Parallelism != before.Parallelism {
		text += fmt.Sprint(", at parallelism ", after.Parallelism)
	}
	r.add(reports.Moment{At: r.c.Steps[before.To-1].At, Kind: reports.Other, Text: text})
}

// explained has the words for the ops that name no state.
var explained = map[script.Op]string{
	script.Tick:        "the clock moves on",
	script.Sweep:       "cleanup sweeps all that has expired",
	script.FindExpired: "cleanup finds what has expired",
	script.DeleteFound: "cleanup deletes what it has found",
	script.Flush:       "flush: the cache is written to the store, and emptied",
	script.Lag:         "a subtask stands still, while the others run ahead",
	script.Checkpoint:  "a checkpoint is taken",
}

// call makes and records a call of a record, inside so many loops.
func (r *recorder) call(record script.Record, loops int, c script.Call, caller script.Caller) (script.Answer, error) {
	line := r.start(record, loops, c)
	answer, err := caller(c)
	r.finish(line, record, c, answer, err)
	return answer, err
}

// start records a call before it is made, in case it never returns.
func (r *recorder) start(record script.Record, loops int, c script.Call) *reports.Moment {
	if r == nil || c.Op == script.CloseLoop || c.Op == script.Restore || c.Op == script.Rescale {
		return nil
	}
	m := reports.Moment{At: r.c.At(record), Kind: reports.Other, Text: cmp.Or(explained[c.Op], string(c.Op))}
	var field *string
	switch c.Op {
	case script.Put, script.Set, script.Add, script.SetTimer:
		m.Kind = reports.Written
		field = &c.Field
		const mostValues = 40
		m.Text += " " + strings.Trim(fmt.Sprint(c.Values[:min(len(c.Values), mostValues)]), "[]")
		if left := len(c.Values) - mostValues; left > 0 {
			m.Text += fmt.Sprintf(" (%d more)", left)
		}
	case script.Remove:
		m.Kind = reports.Removed
		field = &c.Field
	case script.DeleteTimer:
		m.Kind = reports.Removed
		m.Text = fmt.Sprint(m.Text, " ", c.Values[0])
	case script.Clear:
		m.Kind = reports.Removed
	case script.Get, script.Contains:
		m.Kind = reports.Read
		field = &c.Field
	case script.IsEmpty, script.Next:
		m.Kind = reports.Read
	case script.OpenEntries, script.OpenFields:
		m.Text = "loop over the " + strings.TrimPrefix(m.Text, "open-")
	}
	if c.Op.OnState() {
		m.Item = r.item([]byte(r.c.Key(record)), c.State, field)
	}
	m.Text = strings.Repeat("· ", loops) + m.Text
	return r.add(m)
}

func (r *recorder) finish(m *reports.Moment, record script.Record, c script.Call, a script.Answer, err error) {
	if m == nil || m.Kind != reports.Read {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	wrong, isViolation := errors.AsType[*verdict.Violation](err)
	switch {
	case isViolation:
		m.Text += " gives " + cmp.Or(wrong.Actual, "a wrong answer")
	case err != nil:
		m.Text += " fails"
	case c.Op != script.Next:
		answer := a.Spell(r.c.States[c.State].Kind, c.Op)
		m.Text += " gives " + display.Shorten(strings.Replace(answer, "null", "absent", 1), 120)
	case a.Found:
		m.Item = r.item([]byte(r.c.Key(record)), c.State, &a.Field)
		m.Text += " reaches it"
	default:
		m.Text += " ends the loop"
	}
}

// timeline returns what was recorded in a few lines, ending with the violation.
func (r *recorder) timeline(v *verdict.Violation) []reports.Moment {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	short := abridge(r.moments, v)
	end := reports.Moment{Kind: reports.Broken, Text: v.Problem}
	if len(short) > 0 {
		end.At = short[len(short)-1].At
	}
	return append(short, end)
}

// abridge puts moments in order, and keeps those that bear most on a violation, which may be nil.
func abridge(recorded []*reports.Moment, v *verdict.Violation) []reports.Moment {
	const most = 40
	var moments []reports.Moment
	for _, m := range recorded {
		moments = append(moments, *m)
	}
	sortByTime(moments)
	v = cmp.Or(v, new(verdict.Violation))
	routine := repetitions(moments, keyLabel(v.Key))
	return verdict.Abridge(moments, most, func(i int) verdict.Relevance {
		m := moments[i]
		sameKey := strings.HasPrefix(m.Item, keyLabel(v.Key))
		switch {
		case i >= len(moments)-3:
			return verdict.Final
		case sameKey && v.Field != "" && strings.Contains(m.Item, "["+v.Field+"]"):
			return verdict.Decisive
		case routine[i]:
			return verdict.Routine
		case m.Item == "" && m.Text != explained[script.Tick]:
			return verdict.Decisive
		case sameKey:
			return verdict.SameKey
		}
		return verdict.Unrelated
	})
}

// sortByTime moves no moment past a restore.
func sortByTime(moments []reports.Moment) {
	// An item expires before anything else happens at that instant.
	rank := map[reports.MomentKind]int{reports.Expired: -1}
	for len(moments) > 0 {
		n := slices.IndexFunc(moments, func(m reports.Moment) bool { return strings.HasPrefix(m.Text, restored) })
		if n < 0 {
			n = len(moments)
		}
		slices.SortStableFunc(moments[:n], func(a, b reports.Moment) int {
			return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(rank[a.Kind], rank[b.Kind]))
		})
		moments = moments[min(n+1, len(moments)):]
	}
}

// repetitions marks the inside of each long stretch of like moments, as of a fill or a
// loop: those that do the same few things at one instant, to the key with a label or to any others.
func repetitions(moments []reports.Moment, label string) []bool {
	const long, ends, longestRound = 16, 2, 4
	shapes := make([]string, len(moments))
	for i, m := range moments {
		if strings.HasPrefix(m.Item, label) {
			shapes[i], _, _ = strings.Cut(m.Item, "[")
		}
		shapes[i] = fmt.Sprint(m.At, m.Kind, shapes[i])
	}
	inside := make([]bool, len(moments))
	for round := 1; round <= longestRound; round++ {
		for start, end := 0, 0; start < len(shapes); start = end - round + 1 {
			for end = start + round; end < len(shapes) && shapes[end] == shapes[end-round]; {
				end++
			}
			for i := start + ends; end-start > long && i < end-ends; i++ {
				inside[i] = true
			}
		}
	}
	return inside
}
