package render

import (
	"errors"
	"math/big"
	"testing"
	"time"
)

type node struct {
	Name string
	next *node
}

func TestText(t *testing.T) {
	ring := &node{Name: "a\n"}
	ring.next = ring
	type hidden struct {
		when   time.Time
		counts map[string]*int
		cause  error
		bytes  []byte
	}
	noon := time.Date(2026, 1, 2, 13, 0, 0, 0, time.FixedZone("", 3600))
	for want, value := range map[string]any{
		`*render.node({Name:"a\n" next:cycle})`: ring,
		`*big.Int(12)`:                          big.NewInt(12),
		`[]float32([0.1 2])`:                    []float32{0.1, 2},
		`[]string([])`:                          []string(nil),
		`[2]uint8("ab")`:                        [2]byte{'a', 'b'},
		`nil`:                                   nil,
		`render.hidden({when:2026-01-02T12:00:00Z counts:{"a":1 "b":nil} ` +
			`cause:*errors.errorString(no) bytes:"x"})`: hidden{
			noon, map[string]*int{"b": nil, "a": new(1)}, errors.New("no"), []byte("x"),
		},
	} {
		if got := Text(new(Renderer), &value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
