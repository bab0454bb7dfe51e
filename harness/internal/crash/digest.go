package crash

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/engines/checkpoint"
	"github.com/keystress/keystress/internal/checkpointfile"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
)

// A hashedItem is one of a checkpoint's. Its bytes are valid during the call that it is given to.
type hashedItem struct {
	*checkpointfile.Item
	state []byte
	hash  uint64
}

// part splits the keys finely enough for the items of one part to be kept in memory.
func (i hashedItem) part() int64 { return int64(xxh3.Hash(i.Key) % 4096) }

// compareStates returns the digest of the latest checkpoint in a folder, whatever the order
// of its items. If that in another folder differs, the error is a violation that names an item.
func compareStates(wantDir, gotDir string) (digest string, err error) {
	want, wantParts, wantErr := sumParts(wantDir)
	got, gotParts, gotErr := sumParts(gotDir)
	if err := errors.Join(wantErr, gotErr); err != nil || got == want {
		return want, err
	}
	v := &verdict.Violation{
		Promise: promise.Checkpoints, Problem: "the final state is not that of a run that never stopped",
		Expected: want, Actual: got,
	}
	if part, ok := leastDifferent(wantParts, gotParts); ok {
		if err := nameItem(v, wantDir, gotDir, part); err != nil {
			return "", err
		}
	}
	return "", v
}

func sumParts(dir string) (digest string, parts map[int64]uint64, err error) {
	parts = map[int64]uint64{}
	var sum uint64
	header, err := hashItems(dir, func(item hashedItem) {
		parts[item.part()] += item.hash
		sum += item.hash
	})
	sum += uint64(header.Clock) ^ uint64(header.Position)<<32
	return fmt.Sprintf("%016x", sum), parts, err
}

// nameItem gives a violation the first item of a part that differs, as it is stored.
func nameItem(v *verdict.Violation, wantDir, gotDir string, part int64) error {
	var sides [2][]step
	for i, dir := range []string{wantDir, gotDir} {
		_, err := hashItems(dir, func(item hashedItem) {
			if item.part() == part {
				s := step{ID: item.hash, KeyID: xxh3.Hash(item.Key)}
				s.Key = fmt.Sprintf("%.80q", item.Key)
				s.Text = fmt.Sprintf("in %.80q, the bytes %.200q under the field %.80q, stamped %d",
					item.state, item.Value, item.Field, item.Stamp)
				sides[i] = append(sides[i], s)
			}
		})
		if err != nil {
			return err
		}
	}
	d, _ := differenceOf(sides[0], sides[1])
	v.Key = d.at.Key
	v.Expected, v.Actual = d.texts("no such item")
	return nil
}

// hashItems goes through the latest checkpoint in a folder. It leaves out return-expired
// states, which differ from run to run.
func hashItems(dir string, each func(hashedItem)) (header checkpointfile.Header, err error) {
	path, err := checkpoint.Latest(dir)
	if err != nil {
		return header, err
	}
	file, err := os.Open(path)
	if err != nil {
		return header, err
	}
	defer file.Close()
	reader, err := checkpointfile.NewReader(file)
	if err != nil {
		return header, err
	}
	// A list's fields depend on its subtask, so its elements are hashed in a chain.
	type list struct {
		key   string
		state int
		hash  uint64
	}
	lists := make([]list, reader.KeyGroups)
	var data []byte
	return reader.Header, reader.Each(func(group int, item *checkpointfile.Item) error {
		state := &reader.States[item.State]
		field := item.Field
		l := &lists[group]
		if state.Kind == string(probe.ListKind) {
			if l.state != item.State || l.key != string(item.Key) {
				*l = list{key: string(item.Key), state: item.State}
			}
			field = binary.LittleEndian.AppendUint64(nil, l.hash)
		}
		data = binary.AppendVarint(data[:0], item.Stamp)
		for _, part := range [][]byte{state.Name, item.Key, field, item.Value} {
			data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
		}
		hash := xxh3.Hash(data)
		if state.Kind == string(probe.ListKind) {
			l.hash = hash
		}
		if !state.ReturnExpired {
			each(hashedItem{item, state.Name, hash})
		}
		return nil
	})
}
