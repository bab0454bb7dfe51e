package jvm

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// An Oracle is a [script.Runtime] that is one of Flink's state backends, on the
// case's clock. Each case gets a fresh backend. It runs one case at a time.
//
// What Flink throws is returned as a [keyed.Error]: a legal call has failed.
type Oracle struct {
	// Conditions apply to every case that this value runs.
	Conditions
	java    *jvm
	request *bufio.Writer
	reply   *decoder
}

// Conditions are things that happen in a Flink job, and that a case cannot say.
type Conditions struct {
	// MovingClock lets a millisecond pass after each step of a loop, and between
	// getting a list and walking through it.
	MovingClock bool
	// ChangeStored adds one to each object after it has been stored.
	ChangeStored bool
}

// StartOracle starts a JVM that runs until ctx is done or the oracle is stopped.
// Its files go into dir.
func (i *Installation) StartOracle(ctx context.Context, backend StateBackend, dir string) (*Oracle, error) {
	// Calls are short, so the optimizing compiler would not repay its time.
	java, err := i.start(ctx, dir, dir, []string{
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath(i.Adapter, i.libraries),
		"keystress.Oracle", string(backend), ".",
	})
	if err != nil {
		return nil, err
	}
	return &Oracle{java: java, request: bufio.NewWriter(java.in), reply: &decoder{in: bufio.NewReader(java.out)}}, nil
}

// Under returns an oracle that shares o's JVM, and has other conditions.
func (o *Oracle) Under(conditions Conditions) *Oracle {
	other := *o
	other.Conditions = conditions
	return &other
}

// Stop ends the oracle's JVM.
func (o *Oracle) Stop() { o.java.stop() }

// The requests that are no calls of a case. A state is declared by its kind.
const (
	begin  script.Op = "begin"
	record script.Op = "record"
	end    script.Op = "end"
	// removeReached removes the entry that a loop is at, through its iterator.
	removeReached script.Op = "remove-reached"
)

// Run implements [script.Runtime]. If ctx is done, the oracle stops for good.
func (o *Oracle) Run(ctx context.Context, c *script.Case, handle script.Handler) error {
	if err := refuse(c); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, o.Stop)()
	o.send(script.Call{Op: begin, Values: []int64{bit(c.Background), bit(o.MovingClock), bit(o.ChangeStored)}}, false)
	for _, s := range c.States {
		o.send(script.Call{
			Op: script.Op(s.Kind), Field: s.StoredName(),
			Values: []int64{s.TTL.Millis, bit(s.TTL.OnRead), bit(s.TTL.ReturnExpired), int64(s.Size + s.Pad)},
		}, false)
	}
	var err error
	var last script.Record
	for last = range c.Records(0, len(c.Steps)) {
		err = o.step(c, last, handle)
		if err != nil {
			break
		}
	}
	_, endErr := o.ask(script.Call{Op: end})
	err = cmp.Or(err, endErr)
	if _, ok := errors.AsType[thrown](err); ok {
		return &keyed.Error{During: fmt.Sprintf("step %d", last.Step+1), Err: err}
	}
	return err
}

func (o *Oracle) step(c *script.Case, r script.Record, handle script.Handler) error {
	step := &c.Steps[r.Step]
	o.send(script.Call{Op: record, Field: c.Key(r), Values: []int64{c.At(r)}}, false)
	call := o.caller(c, step)
	if step.Op == script.Entries && !DependsOnOrder(step) {
		call = inOrder(c, step, call)
	}
	return handle(r, call)
}

// caller returns what passes a step's calls to Flink.
func (o *Oracle) caller(c *script.Case, step *script.Step) script.Caller {
	var depth int
	var reachedOdd bool
	return func(call script.Call) (script.Answer, error) {
		// Flink's way to remove the entry at hand is the iterator's own remove.
		if reachedOdd && depth == 1 && step.Each == script.EachRemoveOdd {
			call.Op = removeReached
		}
		switch call.Op {
		case script.OpenEntries, script.OpenFields:
			depth++
		case script.CloseLoop:
			depth--
		}
		answer, err := o.call(call, c.States[call.State].Kind)
		reachedOdd = call.Op == script.Next && answer.Value%2 != 0
		return answer, err
	}
}

func (o *Oracle) call(call script.Call, kind probe.Kind) (script.Answer, error) {
	isRead := slices.Contains([]script.Op{script.Get, script.Contains, script.IsEmpty, script.Next}, call.Op)
	switch {
	case call.Op == script.Tick:
	case isRead || call.Op == script.Add && kind != probe.ListKind:
		answer, err := o.ask(call)
		if len(answer.Values) > 0 && answer.Found {
			answer.Value = answer.Values[0]
			answer.Count = answer.Values[1]
			answer.Values = nil
		}
		return answer, err
	default:
		// It has no answer to wait for. If it throws, the next that has one says so.
		o.send(call, false)
	}
	return script.Answer{}, nil
}

// send leaves an error to the Flush in ask, which a Writer keeps it for.
func (o *Oracle) send(call script.Call, wantsReply bool) {
	request := append(o.request.AvailableBuffer(), byte(bit(wantsReply)))
	request = appendCount(appendText(request, string(call.Op)), call.State)
	_, _ = o.request.Write(appendNumbers(appendText(request, call.Field), call.Values))
}

// thrown is a Java exception, as its toString gives it.
type thrown string

func (t thrown) Error() string { return string(t) }

func (o *Oracle) ask(call script.Call) (script.Answer, error) {
	o.send(call, true)
	o.reply.err = cmp.Or(o.reply.err, o.request.Flush())
	exception := o.reply.text()
	answer := script.Answer{Found: o.reply.flag(), Field: o.reply.text(), Values: o.reply.numbers()}
	switch {
	case o.reply.err != nil:
		return script.Answer{}, cmp.Or(o.java.wait(), o.reply.err)
	case exception != "":
		return script.Answer{}, thrown(exception)
	}
	return answer, nil
}
