package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/internal/pool"
	"github.com/keystress/keystress/engines/internal/table"
)

type contents map[[2]string]string

func newTable(t *testing.T, memory int64, spec engines.TableSpec) (*table.Set, engines.Table) {
	set := table.NewSet(memory, func() pool.Backing { return nil })
	made, err := set.Table(spec)
	must(t, err)
	return set, made
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, r engines.Reader) contents {
	t.Helper()
	got := contents{}
	must(t, engines.Walk(r, true, func(key []byte, e *engines.Entry) error {
		got[[2]string{string(key), string(e.Field)}] = string(e.Value)
		return nil
	}))
	return got
}

// Long fields make trees deep, which the cases of the property suite seldom do.
func TestDeepTreesAndSnapshotsAgreeWithAMap(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		set, subject := newTable(t, 1<<30, engines.TableSpec{Fields: true, TTL: 1})
		want := contents{}
		for round := range 6 {
			snapshot, err := subject.Snapshot()
			must(t, err)
			before := maps.Clone(want)
			for i := range 3000 {
				n := random.IntN(1500)
				key, field := fmt.Sprint(n%2), fmt.Sprint(n)+string(make([]byte, n*n%[]int{10, 300, 3000}[seed%3]))
				if random.IntN(10) < []int{1, 9}[round%2] {
					delete(want, [2]string{key, field})
					must(t, subject.Delete([]byte(key), []byte(field)))
					continue
				}
				value := bytes.Repeat([]byte{byte(i)}, []int{0, 8, 8, random.IntN(6000)}[random.IntN(4)])
				want[[2]string{key, field}] = string(value)
				must(t, subject.Put([]byte(key), []byte(field), engines.Item{Value: value, Stamp: int64(round)}))
			}
			if !maps.Equal(read(t, snapshot), before) {
				t.Fatalf("seed %d, round %d: the snapshot has changed", seed, round)
			}
			must(t, snapshot.Close())
			var stamps []int64
			must(t, subject.Due(math.MaxInt64, func(h engines.Hint) bool {
				stamps = append(stamps, h.Stamp)
				return true
			}))
			if !maps.Equal(read(t, subject), want) || len(stamps) != len(want) || !slices.IsSorted(stamps) || set.Usage().Items != int64(len(want)) {
				t.Fatalf("seed %d, round %d: want %d items, each with one hint; got %d hints and %+v", seed, round, len(want), len(stamps), set.Usage())
			}
		}
	}
}

func TestMemoryFollowsWhatIsStored(t *testing.T) {
	for _, fields := range []bool{false, true} {
		set, subject := newTable(t, 1<<30, engines.TableSpec{Fields: fields, TTL: 1})
		const live = 5000
		var early int64
		for i := range 40 * live {
			must(t, subject.Put(fmt.Append(nil, i), nil, engines.Item{Value: make([]byte, i%50), Stamp: int64(i)}))
			must(t, subject.Delete(fmt.Append(nil, i-live), nil))
			if i < 4*live && i%100 == 0 {
				early = max(early, set.Usage().MemoryBytes)
			}
		}
		if late := set.Usage().MemoryBytes; late > early*3/2 {
			t.Errorf("under churn, memory grew from %d to %d bytes", early, late)
		}
		for i := 39 * live; i <= 40*live; i++ {
			must(t, subject.Delete(fmt.Append(nil, i), nil))
		}
		must(t, subject.Flush())
		if u := set.Usage(); u.Items != 0 || u.Bytes != 0 || u.MemoryBytes > early/10 {
			t.Errorf("an emptied table has %+v", u)
		}
	}
}

func TestOutOfMemory(t *testing.T) {
	const memory = 1 << 20
	set, subject := newTable(t, memory, engines.TableSpec{})
	var err error
	for i := 0; err == nil && i < memory; i++ {
		err = subject.Put(fmt.Append(nil, i), nil, engines.Item{Value: make([]byte, 100)})
	}
	if u := set.Usage(); !errors.Is(err, engines.ErrOutOfMemory) || u.Bytes < memory/2 || u.Bytes > memory {
		t.Errorf("got %v with %+v", err, u)
	}
}

func TestLargestItems(t *testing.T) {
	_, subject := newTable(t, 1<<30, engines.TableSpec{Fields: true, TTL: 1})
	want := contents{}
	for i := range byte(5) {
		key, field, value := make([]byte, engines.MaxKey), bytes.Repeat([]byte{i * 3 % 5}, engines.MaxField), bytes.Repeat([]byte{i}, engines.MaxValue)
		must(t, subject.Put(key, field, engines.Item{Value: value}))
		want[[2]string{string(key), string(field)}] = string(value)
	}
	if !maps.Equal(read(t, subject), want) {
		t.Error("the items have changed")
	}
}
