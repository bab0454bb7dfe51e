package load

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keystress/keystress/loadgen"
)

const (
	testEvents = 50_000
	testKeys   = 100
)

type testPass struct{ *loadgen.Generator[int64] }

func (testPass) Close() error { return nil }

func (testPass) Route(r *Record[int64]) (source int, hashCode int32) { return 0, int32(r.Key) }

// A testRig is a feeder of two subtasks on loopback. A record is its position and its key.
type testRig struct {
	t      *testing.T
	server *server
}

func startRig(t *testing.T) testRig {
	f := newFeeder(Input[int64]{
		Sources: []int{0},
		Open: func() (Pass[int64], error) {
			events, err := loadgen.New[int64](loadgen.Spec{Dist: loadgen.Uniform, Keys: testKeys, Events: testEvents})
			return testPass{events}, err
		},
		Append: func(dst []byte, r *Record[int64]) []byte {
			return append(binary.BigEndian.AppendUint64(dst, uint64(r.Position)), byte(r.Key))
		},
	}, 2, 128)
	f.awaitJob = func(context.Context) error { return nil }
	f.beforeStart, f.beforeEnd = func() {}, f.awaitJob
	s, err := listen(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	t.Cleanup(workers.Wait)
	workers.Go(func() { _ = s.serve(t.Context(), f.serve) })
	workers.Go(func() {
		if err := f.run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	return testRig{t, s}
}

// A testSource is a subtask of a source, with what it has taken.
type testSource struct {
	next      int64
	positions []int64
	keys      map[byte]bool
}

// fetch connects, and takes frames until the input ends or it has taken so many.
func (r testRig) fetch(token string, index int32, s *testSource, frames int) error {
	conn, err := net.Dial("tcp", r.server.listener.Addr().String())
	if err != nil {
		return err
	}
	defer conn.Close()
	greeting, _ := binary.Append([]byte(token), binary.BigEndian, hello{sourceKind, 0, index, s.next})
	_, err = conn.Write(greeting)
	for ; err == nil && frames > 0; frames-- {
		var size uint32
		if err := binary.Read(conn, binary.BigEndian, &size); err != nil || size == 0 {
			return err
		}
		frame := make([]byte, size)
		_, err = io.ReadFull(conn, frame)
		s.take(frame)
	}
	return err
}

func (s *testSource) take(frame []byte) {
	const header, timeAndLength, record = 28, 12, 9
	s.next = int64(binary.BigEndian.Uint64(frame))
	for r := range slices.Chunk(frame[header:], timeAndLength+record) {
		s.positions = append(s.positions, int64(binary.BigEndian.Uint64(r[timeAndLength:])))
		s.keys[r[len(r)-1]] = true
	}
}

// One subtask fails again and again, while the other keeps its connection.
func TestEachEventArrivesOnceAndInOrder(t *testing.T) {
	const allFrames = testEvents
	rig := startRig(t)
	steady, failing := &testSource{keys: map[byte]bool{}}, &testSource{keys: map[byte]bool{}}
	var steadyErr error
	var running sync.WaitGroup
	running.Go(func() { steadyErr = rig.fetch(rig.server.token, 0, steady, allFrames) })
	for _, frames := range []int{1, 3, 2, allFrames} {
		if err := rig.fetch(rig.server.token, 1, failing, frames); err != nil {
			t.Fatal(err)
		}
	}
	running.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(steady.positions, failing.positions)))
	if len(all) != testEvents || len(slices.Compact(all)) != testEvents || steadyErr != nil {
		t.Errorf("got %d events and error %v, want %d that differ", len(all), steadyErr, testEvents)
	}
	if !slices.IsSorted(steady.positions) || !slices.IsSorted(failing.positions) {
		t.Error("a subtask's events are out of order")
	}
	if len(steady.keys) == 0 || len(steady.keys)+len(failing.keys) != testKeys {
		t.Errorf("the subtasks have the keys %v and %v",
			slices.Sorted(maps.Keys(steady.keys)), slices.Sorted(maps.Keys(failing.keys)))
	}
}

func TestEventsNeedTheToken(t *testing.T) {
	rig := startRig(t)
	wrong := strings.Repeat("x", len(rig.server.token))
	var errs [2]error
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() { errs[i] = rig.fetch(wrong, int32(i), &testSource{keys: map[byte]bool{}}, 1) })
	}
	running.Wait()
	if errs[0] == nil || errs[1] == nil {
		t.Errorf("a wrong token got a frame, with the errors %v", errors.Join(errs[:]...))
	}
}
