package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/sample"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/subject/operator"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

type record = operator.Record[sample.Event]

// A target is one operator of a job, as an [operator.Target].
type target struct {
	jar   *jar
	index int
	host.Operator
	// madeUp is set if some of its records are keystress's own.
	madeUp bool
	// keys has those that its sessions have shown, by their encoding.
	keys map[string]operator.Key
	// obstacle says what has kept some session from telling anything.
	obstacle string
	// cannotRun is set if that will keep all of them from it.
	cannotRun bool
}

func newTarget(j *jar, index int, madeUp bool) *target {
	return &target{jar: j, index: index, Operator: j.Operators[index], madeUp: madeUp, keys: map[string]operator.Key{}}
}

func (t *target) isKeyed() bool { return t.KeyType != "" }

// states returns those that it had declared by the end of the first probes, and then its timers.
func (t *target) states() (states []operator.State) {
	for _, s := range t.jar.states[t.index] {
		states = append(states, operator.State{Name: t.jar.mask.Secrets(s.Name), Kind: probe.Kind(s.Kind), TTL: s.TTL})
	}
	if t.isKeyed() && !slices.Contains(withoutTimers, t.Kind) {
		states = append(states, operator.State{Name: probe.TimersName, Kind: probe.TimersKind})
	}
	return states
}

// withoutTimers are the operators whose functions cannot set any.
var withoutTimers = []string{
	"StreamMap", "StreamFlatMap", "StreamFilter", "StreamGroupedReduceOperator", "CoStreamMap", "CoStreamFlatMap",
}

// stateIndex turns the host's index into one of [target.states]. It is not ok for a
// state that the operator has declared only since those were taken.
func (t *target) stateIndex(index int) (_ int, ok bool) {
	known := len(t.jar.states[t.index])
	if index == host.Timers {
		return known, true
	}
	return index, index < known
}

func (t *target) key(k host.Key) operator.Key {
	key := operator.Key{Encoded: k.Encoded, Hash: k.Hash, Exact: k.Shown, Shown: t.show(k.Shown, 200)}
	t.keys[string(k.Encoded)] = key
	return key
}

// show makes the job's text fit for a message.
func (t *target) show(text string, most int) string {
	return display.Shorten(t.jar.mask.Secrets(text), most)
}

var errNoKey = errors.New("the record alone does not reach the operator")

// Key implements [operator.Target].
func (t *target) Key(e sample.Event) (operator.Key, error) {
	text := e.KeyText()
	if _, known := t.jar.keys[text]; !known && t.isKeyed() {
		probe, err := t.jar.play([]sample.Event{e})
		if err != nil {
			return operator.Key{}, err
		}
		t.jar.keys[text] = probe.Records[0].Keys
	}
	key, reached := t.jar.keys[text][t.index]
	if !reached {
		return operator.Key{}, errNoKey
	}
	return operator.Key{Encoded: key.Encoded, Hash: key.Hash, Exact: key.Shown, Shown: t.show(key.Shown, 200)}, nil
}

// Encode implements [operator.Target].
func (t *target) Encode(e sample.Event) ([]byte, error) {
	key, err := t.Key(e)
	return key.Encoded, err
}

// Decode implements [operator.Target], for the keys that a session has shown.
func (t *target) Decode(encoded []byte) (operator.Key, error) {
	return t.keys[string(encoded)], nil
}

// Time implements [operator.Target].
func (*target) Time(e sample.Event) (int64, bool) { return e.Time, true }

// Show implements [operator.Target].
func (t *target) Show(e sample.Event) string {
	if len(t.jar.entries) > 1 {
		return e.Source + ": " + t.show(e.Text, 400)
	}
	return t.show(e.Text, 400)
}

// Traits implements [operator.Target].
func (t *target) Traits() operator.Traits {
	return operator.Traits{External: true, Keyless: !t.isKeyed(), Rescales: true, Advice: advice}
}

// Progress implements [operator.Target]. The host watches for hangs.
func (*target) Progress() int64 { return 0 }

// situation is the operator's name as a finding and a waiver have it.
func (t *target) situation() string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("/=", r) || unicode.IsSpace(r) || !unicode.IsPrint(r) {
			return '-'
		}
		return r
	}, t.Name)
}

// Locate implements [operator.Locator].
func (t *target) Locate(v *verdict.Violation) {
	if v.Problem == operator.Refused {
		// Shrinking goes by the problem, so the last case has it put in other words.
		v.Promise = promise.NoException
	}
	v.Situation = strings.TrimSuffix(t.situation()+"/"+v.Situation, "/")
	where := fmt.Sprintf("operator %q", t.Name)
	if t.Function != "" {
		where += ", " + t.Function
	}
	v.Where = strings.TrimSuffix(where+", "+v.Where, ", ")
	for _, s := range t.jar.states[t.index] {
		if v.State == display.Quote(s.Name) && s.DeclaredAt != "" {
			v.State += ", declared at " + s.DeclaredAt
		}
	}
}

// CheckDrift implements [operator.DriftTarget]. Where a call reads an item in its last
// millisecond, it lets that millisecond pass after each of the call's readings of the clock.
func (t *target) CheckDrift(_ context.Context, records []record, _ int64) (_ *verdict.Violation, expired bool) {
	run := func(driftAfter int) (*host.Transcript, *host.Failure) {
		s := t.open(host.Setup{DriftAfter: driftAfter, MaxWork: 1 << 20})
		for _, r := range records {
			_ = s.Feed(r) // the error comes at the end
		}
		transcript, err := s.session.Close()
		failure, _ := errors.AsType[*host.Failure](err)
		return transcript, failure
	}
	plain, failure := run(0)
	if failure != nil {
		return nil, false //nolint:nilerr // deterministic reports it
	}
	// A long loop reads the clock often, and its first steps are like the later ones.
	for after := 1; after < plain.ClockReadings; after += 1 + after/8 {
		if transcript, failure := run(after); failure != nil && t.isOwn(failure) {
			v := t.describe(failure, transcript)
			v.Promise = promise.SurvivesDrift
			v.Problem = "the operator throws " + simpleName(failure.Thrown) + " when state expires inside a record"
			v.Detail = cmp.Or(driftAdvice[simpleName(failure.Thrown)], driftAdvice[""]) + v.Detail
			return v, true
		}
	}
	return nil, plain.ClockReadings > 0
}
