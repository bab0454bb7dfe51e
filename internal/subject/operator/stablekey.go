package operator

import (
	"bytes"
	"fmt"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// stableKey checks that a record has one key, with one hash, whenever and wherever
// that is asked for. Flink asks before it sends a record and again when it arrives,
// and takes a key from its bytes for a timer and at a restore.
func (x *check[E]) stableKey() *verdict.Violation {
	r, _ := x.run(variation{Setup: Setup{RecheckKeys: true}}) // deterministic reports an error
	first := map[string]Key{}
	for _, s := range r.Selections {
		v := x.checkSelection(s)
		if other, seen := first[s.Key.name()]; v == nil && seen && other.Hash != s.Key.Hash {
			v = x.unstable("two records with one key go to different subtasks", s.Key,
				showHash(other), showHash(s.Key), UnstableHash)
		}
		if v != nil {
			v.Where = s.Origin.String()
			return v
		}
		first[s.Key.name()] = s.Key
		x.witness(keyRechecked, 1)
	}
	return nil
}

func (x *check[E]) unstable(problem string, key Key, expected, actual string, cause Cause) *verdict.Violation {
	return &verdict.Violation{
		Promise: promise.StableKey, Problem: problem, Key: key.Shown, Expected: expected, Actual: actual,
		Detail: x.advice(cause),
	}
}

func (x *check[E]) checkSelection(s Selection) *verdict.Violation {
	key := s.Key
	switch {
	case s.Again.Exact != key.Exact:
		return x.unstable("the selector gives one record different keys", key, key.Shown, s.Again.Shown, RandomKey)
	case !bytes.Equal(s.Again.Encoded, key.Encoded):
		return x.unstable("one key has different encodings", key,
			display.Quote(key.Encoded), display.Quote(s.Again.Encoded), UnstableEncoding)
	case s.Again.Hash != key.Hash:
		return x.unstable("one key has different hashes", key, showHash(key), showHash(s.Again), UnstableHash)
	case s.DecodeErr != nil:
		return x.unstable("a key cannot be decoded", key, key.Shown, s.DecodeErr.Error(), LossyKey)
	case s.Decoded.Exact != key.Exact || !bytes.Equal(s.Decoded.Encoded, key.Encoded):
		return x.unstable("a key changes on its way through its codec", key, key.Shown, s.Decoded.Shown, LossyKey)
	case s.Decoded.Hash != key.Hash:
		return x.unstable("a copy of a key has another hash", key, showHash(key), showHash(s.Decoded), UnstableHash)
	case s.After.Exact != key.Exact:
		return x.unstable("a record has another key once it has been handled",
			key, key.Shown, s.After.Shown, KeyChanged)
	}
	return x.sameElsewhere(key)
}

func showHash(key Key) string { return fmt.Sprint("hash ", key.Hash) }

// A SampledKey is an event of the sample, as text, with its key.
type SampledKey struct {
	Event string
	Key   Key
}

// SampleKeys returns the keys of the same few events in every process.
func SampleKeys[E any](target Target[E], input Input[E]) []SampledKey {
	var sampled []SampledKey
	for _, event := range input.sample() {
		if key, err := target.Key(event); err == nil {
			sampled = append(sampled, SampledKey{target.Show(event), key})
		}
	}
	return sampled
}

func (x *check[E]) sameElsewhere(key Key) *verdict.Violation {
	if x.keysElsewhere == nil {
		x.compareWithOtherProcess()
	}
	there, differs := x.keysElsewhere[key.name()]
	switch {
	case !differs:
		return nil
	case !bytes.Equal(there.Encoded, key.Encoded):
		return x.unstable("a record has another key in another process", key, key.Shown, there.Shown, KeyOfProcess)
	}
	return x.unstable("a key has another hash in another process, so no checkpoint can be restored", key,
		showHash(key), showHash(there), UnstableHash)
}

func (x *check[E]) compareWithOtherProcess() {
	x.keysElsewhere = map[string]Key{}
	if x.input.InOtherProcess == nil {
		return
	}
	theirs := x.input.InOtherProcess(x.ctx)
	byEncoding := map[string]Key{}
	for _, there := range theirs {
		byEncoding[there.Key.name()] = there.Key
	}
	for i, here := range SampleKeys(x.target, x.input) {
		// The events themselves may differ, as when they are stamped by the wall clock.
		there, matched := byEncoding[here.Key.name()]
		if i < len(theirs) && theirs[i].Event == here.Event {
			there, matched = theirs[i].Key, true
		}
		if !matched {
			continue
		}
		x.witness(keyElsewhere, 1)
		if there.Hash != here.Key.Hash || !bytes.Equal(there.Encoded, here.Key.Encoded) {
			x.keysElsewhere[here.Key.name()] = there
		}
	}
}
