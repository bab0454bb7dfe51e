package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/subject/operator"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// An exception is one that the operator under test has thrown.
type exception struct {
	*host.Failure
	// finding is nil if the exception may be a fair answer to the records.
	finding *verdict.Violation
}

func (e *exception) Error() string { return fmt.Sprintf("%.600s", e.Failure.Error()) }

func (e *exception) Unwrap() error {
	if e.finding == nil {
		return nil
	}
	return e.finding
}

// missingService matches the exception for a service of a real task that the host has none of.
var missingService = regexp.MustCompile(
	`return value of "org\.apache\.flink\.(streaming\.)?runtime\.(execution|taskmanager|tasks)\.`)

func (t *target) isOwn(f *host.Failure) bool {
	return f.Operator == t.index && f.Stop == "" && !f.Linkage && !f.Network &&
		!slices.ContainsFunc(f.Messages, missingService.MatchString)
}

// classify tells the operator's own exceptions from all else that can end a session.
func (t *target) classify(err error) error {
	f, ok := errors.AsType[*host.Failure](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return fmt.Errorf("%w: %w", operator.ErrNoAnswer, err) // the JVM has gone, and the campaign will end
	case t.isOwn(f):
		return &exception{Failure: f}
	case f.Stop == host.TooMuchWork:
		return operator.ErrTooMuchWork
	case f.Stop == host.Hang, f.Stop == host.TimerLoop && f.Operator == t.index:
		return &exception{f, &verdict.Violation{
			Promise: promise.NoHang, Problem: f.Messages[0], Where: f.Line, Detail: stackOf(f),
		}}
	case f.Linkage && !f.Network:
		t.jar.broken = t.jar.explain(f)
	}
	t.noteObstacle(f, t.madeUp)
	return operator.ErrNoAnswer
}

func (t *target) noteObstacle(f *host.Failure, onMadeUp bool) {
	who := "it"
	if f.Operator != t.index && f.Operator >= 0 {
		who = fmt.Sprintf("%q, which comes before it,", t.jar.Operators[f.Operator].Name)
	}
	switch {
	case f.Network:
		t.obstacle = who + " uses the network, which needs --allow-network"
		t.cannotRun = true
	case onMadeUp:
		t.obstacle = fmt.Sprintf("%s throws on made-up records (%.300s); give a sample with --input", who, f)
	default:
		t.obstacle = fmt.Sprintf("%s throws %.300s", who, f)
	}
	if who != "it" {
		t.obstacle += fmt.Sprintf("; --operator %q checks it alone", t.Name)
	}
}

// accidents are the exceptions that nobody throws to refuse a record.
var accidents = []string{
	"NullPointerException", "ConcurrentModificationException", "ClassCastException", "ArithmeticException",
	"NoSuchElementException", "IndexOutOfBoundsException", "ArrayIndexOutOfBoundsException",
	"UnsupportedOperationException", "StackOverflowError", "NullFieldException",
}

// judge returns the finding that an exception is, or nil. Records that are cut from a
// valid input, or made up, need not be valid; but expiry is never the records' fault.
func (s *session) judge(f *host.Failure, transcript *host.Transcript) *verdict.Violation {
	v := s.describe(f, transcript)
	inTimer := transcript.FailedIn != nil && transcript.FailedIn.Origin.Timer
	switch {
	case s.setup.Quiet:
		return nil
	case transcript.ExpiredReads+transcript.Swept > 0 && s.worksWithoutExpiry():
		v.Promise = promise.SurvivesExpiry
		v.Problem = "the operator throws " + simpleName(f.Thrown) + " once some of its state has expired"
		v.Detail = expiryAdvice + v.Detail
		return v
	case isMisuse(f):
		return s.describeMisuse(f)
	case s.madeUp:
		s.noteObstacle(f, true)
		return nil
	case s.invented:
		return nil
	case inTimer:
		v.Detail = timerAdvice + v.Detail
	case slices.Contains(accidents, simpleName(f.Thrown)):
		v.Detail = recordAdvice + v.Detail
	default:
		return nil
	}
	v.State = ""
	return v
}

func (t *target) describe(f *host.Failure, transcript *host.Transcript) *verdict.Violation {
	v := &verdict.Violation{
		Promise: promise.NoException, Problem: "the operator throws " + simpleName(f.Thrown),
		Actual: display.Shorten(f.Messages[len(f.Messages)-1], 600), Detail: stackOf(f),
	}
	var where []string
	if place := transcript.FailedIn; place != nil {
		where = append(where, operator.Origin(place.Origin).String())
		v.Key = t.key(transcript.Keys[place.Key]).Shown
		if states := t.jar.states[t.index]; place.ExpiredState != nil && *place.ExpiredState < len(states) {
			v.State = display.Quote(t.states()[*place.ExpiredState].Name)
		}
	}
	if f.Line != "" {
		where = append(where, "at "+f.Line)
	}
	v.Where = strings.Join(where, ", ")
	return v
}

func stackOf(f *host.Failure) string {
	return "\n\n" + f.Thrown + "\n\tat " + strings.Join(f.Stack, "\n\tat ")
}

func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// A misuse is a complaint of Flink's own, in 1.20 and 2.x, that no choice of records explains.
type misuse struct {
	message         *regexp.Regexp
	problem, advice string
}

var misuses = []misuse{
	{
		regexp.MustCompile(`can only be used on a 'keyed stream'|only supported on a keyed stream`),
		"the operator uses keyed state or timers, and its stream has no key",
		"Flink keeps such state for each key, and takes the key from keyBy. Put keyBy directly before this operator. " +
			"A map or a filter in between gives a stream that has no key again.",
	},
	{
		regexp.MustCompile(`No key set\. This method should not be called outside of a keyed context`),
		"the operator reads or writes keyed state where there is no key",
		"Keyed state has a key only while a record or a timer is handled. In open, get the handle and no more.",
	},
	{
		regexp.MustCompile(`cannot be cast to class org\.apache\.flink\.api\.common\.state\.\w+State`),
		"the operator has two states of one name",
		"Flink knows a state by its descriptor's name. Give each state its own.",
	},
}

// misuseIn returns an index into misuses, or -1.
func misuseIn(f *host.Failure) int {
	return slices.IndexFunc(misuses, func(m misuse) bool {
		return slices.ContainsFunc(f.Messages, m.message.MatchString)
	})
}

func isMisuse(f *host.Failure) bool { return misuseIn(f) >= 0 }

// describeMisuse returns nil for any other failure.
func (t *target) describeMisuse(f *host.Failure) *verdict.Violation {
	if !isMisuse(f) {
		return nil
	}
	m := misuses[misuseIn(f)]
	v := t.describe(f, new(host.Transcript))
	v.Problem, v.Detail = m.problem, m.advice+v.Detail
	return v
}
