package runner

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/check/model"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
	"github.com/keystress/keystress/internal/verdict"
)

// A keyChecker checks the answers that the keys of one key group get. With a model
// for each group, subtasks share nothing here that could hide a race among them, and
// a restore at another parallelism has nothing to move.
type keyChecker struct {
	*caseRun
	model   *model.Model
	checked script.Caller // call, bound once and not for each record
	read    []int         // the states that have been read
	value   []byte        // a buffer

	// The current record.
	key    []byte
	record script.Record
	at     int64
	caller script.Caller
	loops  []loop
}

type loop struct {
	hasValues bool // false for a loop over the fields alone
	steps     int
}

func declarations(c *script.Case) (states []probe.Declaration) {
	for _, s := range c.States {
		states = append(states, probe.Declaration{
			Name: s.Name, Kind: s.Kind, TTL: probe.TTL(s.TTL), ShowField: display.Quote[[]byte], ShowValue: showValue,
		})
	}
	return states
}

// checkerOf returns the checker of a key's group. Only that group's subtask may call it.
func (r *caseRun) checkerOf(key string) *keyChecker {
	k := &r.checkers[r.c.Group(key)]
	if *k == nil {
		*k = &keyChecker{caseRun: r, model: model.New(r.states, display.Quote[[]byte])}
		(*k).checked = (*k).call
	}
	return *k
}

// encodeValue is how a keyChecker's model holds a value or an accumulator.
func encodeValue(dst []byte, value, count int64) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, value), count)
}

// encode is encodeValue into the checker's buffer.
func (k *keyChecker) encode(value, count int64) []byte {
	k.value = encodeValue(k.value[:0], value, count)
	return k.value
}

func showValue(data []byte) string {
	value, size := binary.Varint(data)
	if count, _ := binary.Varint(data[max(size, 0):]); count != 0 {
		return fmt.Sprintf("a sum of %d over %d", value, count)
	}
	return fmt.Sprint(value)
}

func (k *keyChecker) begin(record script.Record, key string, caller script.Caller) {
	k.key = append(k.key[:0], key...)
	k.record = record
	k.at = k.c.At(record)
	k.caller = caller
	k.model.Begin(k.key, k.at)
	k.recorder.expiries(k)
}

func (k *keyChecker) markRead(state int) {
	if !slices.Contains(k.read, state) {
		k.read = append(k.read, state)
	}
}

func where(step int, at int64) string {
	return fmt.Sprintf("step %d, at %d ms", step+1, at)
}

func (k *keyChecker) fail(v *verdict.Violation) error {
	v.Where = where(k.record.Step, k.at)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.first = cmp.Or(k.first, v)
	return v
}

// call is a [script.Caller] that checks the answer.
func (k *keyChecker) call(c script.Call) (script.Answer, error) {
	k.progress.Add(1)
	answer, err := k.recorder.call(k.record, len(k.loops), c, k.caller)
	if err != nil {
		return answer, err
	}
	// With more goroutines, the failed call need not have been this record's.
	alone := !k.c.Background && k.c.Parallelism <= 1
	if alone && c.Op != script.CloseLoop && k.injector.fired.Load() {
		return answer, k.fail(k.injector.unnoticed(fmt.Sprintf("%s returned no error", c.Op)))
	}
	if v := k.check(c, answer); v != nil {
		return answer, k.fail(v)
	}
	return answer, nil
}

func (k *keyChecker) check(c script.Call, a script.Answer) *verdict.Violation {
	if !c.Op.OnState() {
		if c.Op == script.Flush && len(k.loops) > 0 {
			k.witness(hazard.FlushDuringLoop)
		}
		return nil
	}
	access := &probe.Access{
		State: c.State, Field: []byte(c.Field), Found: a.Found, Value: k.encode(a.Value, a.Count),
	}
	do := func(op probe.Op) *verdict.Violation {
		access.Op = op
		return k.model.Check(access)
	}
	switch kind := k.c.States[c.State].Kind; {
	case kind == probe.TimersKind:
		return nil // they fire between steps, where only package check can see
	case c.Op == script.Clear:
		return do(probe.OpClear)
	case kind == probe.ListKind:
		return k.checkList(c, a)
	case c.Op == script.Get:
		k.markRead(c.State)
		return do(probe.OpGet)
	case c.Op == script.Contains:
		access.Op = probe.OpGet
		return k.model.CheckPresence(access)
	case c.Op == script.Add:
		if v := do(probe.OpGet); v != nil {
			return v
		}
		if kind == probe.AggregatingKind {
			a.Count++
		}
		access.Value = k.encode(a.Value+c.Values[0], a.Count)
		return do(probe.OpPut)
	case c.Op == script.Set || c.Op == script.Put:
		access.Value = k.encode(c.Values[0], 0)
		return do(probe.OpPut)
	case c.Op == script.Remove:
		return do(probe.OpRemove)
	case c.Op == script.IsEmpty:
		return do(probe.OpIsEmpty)
	default:
		access.Field = []byte(a.Field)
		return k.checkLoop(c.Op, access)
	}
}

func (k *keyChecker) checkList(c script.Call, a script.Answer) *verdict.Violation {
	if c.Op == script.Get {
		k.markRead(c.State)
		access := &probe.Access{Op: probe.OpList, State: c.State}
		for _, value := range a.Values {
			access.Values = append(access.Values, encodeValue(nil, value, 0))
		}
		return k.model.Check(access)
	}
	// A write has no answer that could be wrong.
	if c.Op == script.Set {
		_ = k.model.Check(&probe.Access{Op: probe.OpClear, State: c.State})
	}
	for _, value := range c.Values {
		_ = k.model.Check(&probe.Access{Op: probe.OpAppend, State: c.State, Value: k.encode(value, 0)})
	}
	return nil
}

func (k *keyChecker) checkLoop(op script.Op, access *probe.Access) *verdict.Violation {
	if op == script.OpenEntries || op == script.OpenFields {
		k.loops = append(k.loops, loop{hasValues: op == script.OpenEntries})
	}
	access.Loop = len(k.loops)
	l := &k.loops[len(k.loops)-1]
	switch op {
	case script.Next:
		access.Op = probe.OpLoopStep
		if access.Found {
			k.countStep(l)
		}
		if !l.hasValues {
			return k.model.CheckPresence(access)
		}
	case script.CloseLoop:
		access.Op = probe.OpLoopClose
		k.loops = k.loops[:len(k.loops)-1]
	default:
		access.Op = probe.OpLoopOpen
	}
	return k.model.Check(access)
}

func (k *keyChecker) countStep(l *loop) {
	l.steps++
	switch l.steps {
	case 1000:
		k.witness(hazard.LoopOverPages)
	case 100_000:
		k.witness(hazard.LoopOverHugeMap)
	}
}
