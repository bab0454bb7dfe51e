package trace

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"
)

func TestValues(t *testing.T) {
	for cell, want := range map[string]int64{
		"5": 5, "+5": 5, "−5": -5, "007": 7, "5.0": 5, "5,00": 5, "0.000": 0, "1.5E+3": 1500, "50e-1": 5,
		"1,234,567": 1234567, "1.234.567,0": 1234567, "-1\u00a0234": -1234, "1'234": 1234, "1,234.00": 1234,
		"9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
	} {
		if got, err := new(valueParser).parse(cell); got != want || err != nil {
			t.Errorf("%q = %d, %v; want %d", cell, got, err, want)
		}
	}
	for want, cells := range map[error][]string{
		errNotNumber: {"", "-", ".", "e5", "1e", "0x10", "NaN", "1,23,4", "5 5"},
		tooFine(1):   {"5.5", "1e-1"},
		tooFine(3):   {"-0.001"},
		tooFine(22):  {"1.0000000000000000000001"},
		errGrouping:  {"1.234", "1,234", "-5.000"},
		errRange:     {"9223372036854775808", "-9223372036854775809", "18446744073709551617", "1e19"},
	} {
		for _, cell := range cells {
			if got, err := new(valueParser).parse(cell); !errors.Is(err, want) {
				t.Errorf("%q = %d, %v; want %v", cell, got, err, want)
			}
		}
	}
}

func newTimes(t *testing.T, unit, format string) *timeParser {
	t.Helper()
	p, err := newTimeParser(unit, format)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTimes(t *testing.T) {
	const jan2 = 1704153600000
	for _, c := range []struct {
		unit, format, cell string
		want               int64
		err                error
	}{
		{unit: "s", cell: "1.001", want: 1001},
		{unit: "s", cell: "1.7e9", want: 1.7e12},
		{unit: "us", cell: "1999", want: 1},
		{unit: "us", cell: "-1", want: -1},
		{unit: "ns", cell: "1704153600000999999", want: jan2},
		{unit: "ms", cell: "1.234", want: 1},
		{cell: "1.234", err: errTimeMark},
		{cell: "45306.41667", err: errFraction},
		{cell: "1704153600.25", err: errFraction},
		{cell: "1.7041536e12", want: jan2},
		{unit: "s", cell: "9223372036854776", err: errRange},
		{unit: "s", cell: "2024-01-02", want: jan2},
		{cell: "01/02/2024", err: errDateOrder},
		{cell: "1/1/2024", want: jan2 - 24*3600_000},
		{format: "mdy", cell: "01/02/2024", want: jan2},
		{format: "dmy", cell: "2/1/2024 0:00", want: jan2},
		{format: "20060102", cell: "20240102", want: jan2},
		{cell: "02.01.2024", want: jan2},
		{format: "dmy", cell: "02.01.2024", want: jan2},
		{format: "mdy", cell: "01.02.2024", want: jan2},
		{format: "mdy", cell: "31.01.2024", err: errOtherOrder},
		{format: "mdy", cell: "1/2/24 0:00", want: jan2},
		{format: "dmy", cell: "2.1.24", want: jan2},
		{cell: "1/15/24 10:00", err: errShortYear},
		{cell: "2024-02-30", err: errNotTime},
		{cell: "2024-01-02 00:00:00 CST", err: errZoneName},
		{cell: "2024-01-02 00:00:00 GMT+1", err: errZoneName},
	} {
		if got, err := newTimes(t, c.unit, c.format).parse(c.cell); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}

func TestDateSpellingsAgree(t *testing.T) {
	p := newTimes(t, "", "")
	for _, cell := range []string{
		"2024-01-02T15:04:00Z", "2024-01-02T15:04:00.0009", "2024-01-02 16:04:00+01", "2024/1/2 15:04",
		"2024-01-02 15:04:00 UTC", "2024-01-02 18:04:00 +03", "2024-01-02 10:04:00 -0500 EST", "1704207840000",
		"02.01.2024 15:04:00", "Jan 2, 2024 3:04 PM", "Tue, 02 Jan 2024 15:04:00 GMT", "02/Jan/2024:08:04:00 -0700",
	} {
		if got, err := p.parse(cell); got != 1704207840000 || err != nil {
			t.Errorf("%q = %d, %v", cell, got, err)
		}
	}
}

func TestNoLayoutIsRuledOutForItsOwnDates(t *testing.T) {
	p := newTimes(t, "", "mdy")
	moment := time.Date(2024, 11, 23, 15, 4, 5, 0, time.UTC)
	for _, layout := range p.layouts {
		if cell := moment.Format(layout.text); p.ruleOutStarts(cell)&(1<<layout.start) != 0 {
			t.Errorf("%q is ruled out for %q", layout.text, cell)
		}
	}
}

func TestABadDateIsNotTriedInEveryLayout(t *testing.T) {
	p := newTimes(t, "", "")
	for _, cell := range []string{"user1", "0000-00-00 00:00:00"} {
		// Each layout that fails allocates its error.
		if allocs := testing.AllocsPerRun(1, func() { _, _ = p.parse(cell) }); allocs > float64(len(p.layouts)/4) {
			t.Errorf("%q takes %g allocations", cell, allocs)
		}
	}
}

func TestAClearDateSettlesTheOrder(t *testing.T) {
	p := newTimes(t, "", "")
	last, _ := p.parse("31/01/2024")
	if next, err := p.parse("01/02/2024"); next-last != 24*3600_000 || err != nil {
		t.Errorf("the next day is %d ms later, %v", next-last, err)
	}
	if _, err := p.parse("02/13/2024"); err == nil {
		t.Error("the order changes in mid-file")
	}
}

func TestAFirstTimeInAnotherUnitAsksForIt(t *testing.T) {
	for cell, advice := range map[string]string{
		"1700000000": "such as s, which makes it 2023-11-14", "1700000000000000": "such as us,",
		"1700000000000000000": "such as ns,", "150936493603": "s, ms, us or ns",
	} {
		if _, err := newTimes(t, "", "").parse(cell); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: %v, want %q", cell, err, advice)
		}
		if _, err := newTimes(t, "ms", "").parse(cell); err != nil {
			t.Errorf("%s with a unit: %v", cell, err)
		}
	}
	for first, refused := range map[string]bool{"0": true, "-1": true, "5": false} {
		p := newTimes(t, "", "")
		if _, err := p.parse(first); err != nil {
			t.Error(err)
		}
		if _, err := p.parse("1700000000"); (err != nil) != refused {
			t.Errorf("1700000000 after %s: %v", first, err)
		}
	}
}
