package trace

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// messyTable has mostly good rows, so that each bad one is met by the quick way.
func messyTable(random *rand.Rand) string {
	const header = "k,f,v,t"
	cells := []string{
		"", " ", "\u00a0", " é ", `"a,b"`, `a"b`, `"`, "x,y", "1.5", "9223372036854775807", "---",
		strings.Repeat("w", 250), strings.Repeat("w", 16<<10), strings.Repeat(",", 300),
	}
	lines := []string{"", ",,,", " , , , ", header, "---,---,---,---", "(2 rows)"}
	endings := []string{"\n", "\n", "\r\n", "\r"}
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range 40 {
		row := []string{fmt.Sprint("key", random.IntN(2000)), "f", fmt.Sprint(i), fmt.Sprint(int64(1.7e12) + int64(i))}
		switch random.IntN(12) {
		case 0:
			row[random.IntN(len(row))] = cells[random.IntN(len(cells))]
		case 1:
			row = []string{lines[random.IntN(len(lines))]}
		}
		text.WriteString(strings.Join(row, ",") + endings[random.IntN(len(endings))])
	}
	return text.String()
}

func TestTheQuickWayReadsAsTheGeneralOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		text := messyTable(random)
		for _, opts := range []Options{
			{Key: cols("k"), Field: cols("f"), Value: "v", Time: "t", SkipBadRows: true},
			{Key: cols("k", "f"), SkipBadRows: true, Repeat: 2},
			{Key: cols("k"), Value: "v"},
			{Separator: noSeparator, SkipBadRows: true},
		} {
			read := func(quick bool) string {
				r := open(t, strings.NewReader(text), opts)
				_, _ = r.Read(t.Context(), nil) // any error comes again
				if !quick {
					r.quick = nil
				}
				events, err := readAll(t, r)
				return fmt.Sprint(show(events), err, r.Summary())
			}
			if got, want := read(true), read(false); got != want {
				t.Fatalf("%q with %+v:\ngot  %q\nwant %q", text, opts, got, want)
			}
		}
	}
}

func TestLongDigitsAgreeWithShort(t *testing.T) {
	const digits = "9876543210123456789"
	for size := range len(digits) {
		for c := range 256 {
			for at := range size + 1 {
				cell := digits[:at] + string([]byte{byte(c)}) + digits[at:size]
				want, wantOK := parseDigits(cell)
				if got, ok := parseLongDigits(cell); ok != wantOK || ok && got != want {
					t.Fatalf("%q = %d, %t; want %d, %t", cell, got, ok, want, wantOK)
				}
			}
		}
	}
}
