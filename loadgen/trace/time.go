package trace

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// errNotTime continues a sentence that starts with the cell.
var errNotTime = errors.New("is not a number or a date in a known spelling: give its layout with --time-format")

// So do these.
const (
	errDateOrder  needsFlag = "could have the day or the month first: give --time-format dmy or mdy"
	errOtherOrder needsFlag = "has its day and month in the other order: check --time-format and the earlier dates"
	errShortYear  needsFlag = "has a year of two digits: give --time-format dmy, mdy or a layout"
	errTimeMark   needsFlag = "could be a decimal or have a thousands separator: give --time-unit if it is a decimal"
	errFraction   needsFlag = "has a fraction, so may not be milliseconds: " +
		"give --time-unit, or save a spreadsheet's day numbers as dates"
	errZoneName needsFlag = "has a zone name, which can mean several offsets: write one such as +01:00"
)

// unitShifts holds the power of ten that turns each unit into milliseconds.
var unitShifts = map[string]int{"s": 3, "": 0, "ms": 0, "us": -3, "ns": -6}

// dateOrder is the order of day and month in a date such as 01/02/2024.
type dateOrder string

const (
	dayFirst   dateOrder = "dmy"
	monthFirst dateOrder = "mdy"
)

// dateLayout is a layout of package time, and the order that it assumes, if any.
type dateLayout struct {
	text  string
	order dateOrder
	// shortYear marks a date such as 01/02/03, whose year could as well come first.
	shortYear bool
	start     int // the index of the layout's date, without clock and zone, among the starts
}

// timeParser reads numbers and dates as milliseconds.
type timeParser struct {
	shift      int
	unitGiven  bool
	custom     string       // the user's layout, which rules out all else
	layouts    []dateLayout // the last used first
	starts     []string     // the few dates that all those start with
	order      dateOrder    // given, or shown by an earlier date such as 31/01/2024
	orderGiven bool
	sawNumber  bool // that has settled the unit
	sawDate    bool // whether the last cell was a date
	day        isoDay
}

func newTimeParser(unit, format string) (*timeParser, error) {
	shift, ok := unitShifts[unit]
	if !ok {
		return nil, fmt.Errorf("--time-unit must be s, ms, us or ns, not %s", quote(unit))
	}
	p := &timeParser{shift: shift, unitGiven: unit != ""}
	switch order := dateOrder(format); {
	case order == "" || order == dayFirst || order == monthFirst:
		p.order = order
		p.orderGiven = order != ""
		p.layouts, p.starts = usualLayouts(order)
	case strings.Contains(format, "%") || !strings.ContainsAny(format, "0123456789"):
		return nil, fmt.Errorf(`--time-format must be dmy, mdy or a Go layout such as "2006-01-02 15:04:05", not %s`,
			quote(format))
	default:
		p.custom = format
	}
	return p, nil
}

func (p *timeParser) parse(cell string) (int64, error) {
	if p.custom != "" {
		return p.parseCustom(cell)
	}
	if p.sawNumber && p.shift == 0 {
		if n, ok := parseLongDigits(cell); ok {
			return n, nil
		}
	} else if p.sawNumber {
		if n, _, ok := parsePlain(cell, p.shift); ok {
			return n, nil
		}
	}
	if p.sawDate { // in a column of dates, this saves trying each as a number
		if ms, ok := p.day.parse(cell); ok {
			return ms, nil
		}
		if ms, err := p.parseDate(cell); !errors.Is(err, errNotTime) {
			return ms, err
		}
	}
	ms, err := p.parseNumber(cell)
	if err == nil && p.sawNumber {
		return ms, nil
	}
	p.sawDate = errors.Is(err, errNotNumber)
	switch {
	case p.sawDate:
		return p.parseDate(cell)
	case err == nil && !p.unitGiven:
		err = checkMilliseconds(ms)
	}
	p.sawNumber = p.sawNumber || err == nil && (ms > 0 || p.unitGiven) // 0 and -1 may stand for no time
	return ms, err
}

func (p *timeParser) parseNumber(cell string) (int64, error) {
	if mayBeGrouped(cell) && !p.unitGiven {
		return 0, errTimeMark
	}
	n, ok := parseNumber(cell)
	switch {
	case !ok:
		return 0, errNotNumber
	case !p.unitGiven && n.places() > 0:
		return 0, errFraction
	}
	return n.floor(p.shift)
}

// checkMilliseconds refuses a time that is likelier in another unit. Only the first above 0
// is judged, since times that count from 0 may grow to any size.
func checkMilliseconds(first int64) error {
	const (
		early = 3e8  // seconds, in 1979
		late  = 1e10 // in 2286
	)
	if first < early || first >= early*1e3 && first < late*1e3 {
		return nil
	}
	advice := "give --time-unit s, ms, us or ns"
	for unit, shift := range unitShifts {
		if seconds := float64(first) * math.Pow10(shift-3); seconds >= early && seconds < late {
			date := time.Unix(int64(seconds), 0).UTC().Format(time.DateOnly)
			advice = fmt.Sprintf("give --time-unit, such as %s, which makes it %s", unit, date)
		}
	}
	return needsFlag("is no likely date in milliseconds: " + advice)
}

func (p *timeParser) parseDate(cell string) (int64, error) {
	cell = trim(cell)
	if len(cell) > maxDateSize || !strings.ContainsAny(cell, "0123456789") {
		return 0, errNotTime
	}
	failure := errNotTime
	var ruledOut uint64
	for i := range p.layouts {
		if i == recentLayouts {
			ruledOut = p.ruleOutStarts(cell)
		}
		if ruledOut&(1<<p.layouts[i].start) != 0 {
			continue
		}
		layout := p.layouts[i]
		t, err := time.ParseInLocation(layout.text, cell, time.UTC)
		if err != nil {
			continue
		}
		if layout.shortYear && !p.orderGiven {
			return 0, errShortYear
		}
		if layout.order != "" && p.order != "" && layout.order != p.order {
			failure = errOtherOrder // unless it can be read in this order too
			continue
		}
		if hasVagueZone(t) {
			failure = errZoneName // unless another layout reads it as an offset
			continue
		}
		if layout.order != "" && p.order == "" && t.Day() != int(t.Month()) {
			if t.Day() <= 12 {
				return 0, errDateOrder
			}
			p.order = layout.order
		}
		copy(p.layouts[1:], p.layouts[:i])
		p.layouts[0] = layout
		return t.UnixMilli(), nil
	}
	return 0, failure
}

// recentLayouts is how many are tried before it pays to rule some out.
const recentLayouts = 4

// ruleOutStarts sets a bit for each start that a cell does not have. Trying each of the
// thousands of layouts instead would take a millisecond for every bad row that is skipped.
func (p *timeParser) ruleOutStarts(cell string) (ruledOut uint64) {
	for i, start := range p.starts {
		_, err := time.Parse(start, cell)
		// Text after the start is no fault of any element.
		if fault, ok := errors.AsType[*time.ParseError](err); ok && fault.LayoutElem != "" {
			ruledOut |= 1 << i
		}
	}
	return ruledOut
}

func (p *timeParser) parseCustom(cell string) (int64, error) {
	t, err := time.ParseInLocation(p.custom, cell, time.UTC)
	switch {
	case err != nil:
		return 0, fmt.Errorf("does not match --time-format %s", quote(p.custom))
	case hasVagueZone(t):
		return 0, errZoneName
	default:
		return t.UnixMilli(), nil
	}
}

// hasVagueZone catches names such as CST and GMT+1, which package time accepts
// and then reads the clock as UTC.
func hasVagueZone(t time.Time) bool {
	name, offset := t.Zone()
	return name != "" && name != "UTC" && name != "GMT" && (offset == 0 || strings.HasPrefix(name, "GMT"))
}

// maxDateSize is more than any date in the usual layouts takes.
const maxDateSize = 64

// usualLayouts is every date with every clock and zone. Package time accepts a
// fraction after the seconds without being told.
func usualLayouts(given dateOrder) (layouts []dateLayout, starts []string) {
	whole := []string{
		time.RFC3339, time.ANSIC, time.UnixDate, "2006-01-02 15:04:05 -0700 MST", "2/Jan/2006:15:04:05 -0700",
		"20060102T150405", "20060102T150405Z0700",
	}
	clocks := []string{
		"T15:04:05", " 15:04:05", ", 15:04:05", "T15:04", " 15:04",
		" 3:04:05 PM", ", 3:04:05 PM", " 3:04 PM", ", 3:04 PM", " 3:04:05 pm", " 3:04 pm",
	}
	zones := []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " MST"}
	for _, text := range whole {
		layouts = append(layouts, dateLayout{text: text, start: len(starts)})
		starts = append(starts, text)
	}
	for _, date := range usualDates(given) {
		date.start = len(starts)
		starts = append(starts, date.text)
		layouts = append(layouts, date)
		for _, clock := range clocks {
			for _, zone := range zones {
				layout := date
				layout.text += clock + zone
				layouts = append(layouts, layout)
			}
		}
	}
	return layouts, starts
}

func usualDates(given dateOrder) []dateLayout {
	dates := []dateLayout{
		{text: "2006-1-2"}, {text: "2006/1/2"}, {text: "2006.1.2"},
		{text: "2 Jan 2006"}, {text: "2 January 2006"}, {text: "2-Jan-2006"}, {text: "2-Jan-06"},
		{text: "Jan 2, 2006"}, {text: "January 2, 2006"}, {text: "Jan 2 2006"}, {text: "January 2 2006"},
		{text: "Mon, 2 Jan 2006"}, {text: "Monday, January 2, 2006"},
	}
	for _, mark := range []string{"/", "-", "."} {
		dayMonth, monthDay := "2"+mark+"1"+mark, "1"+mark+"2"+mark
		dates = append(dates,
			dateLayout{text: dayMonth + "06", order: dayFirst, shortYear: true},
			dateLayout{text: monthDay + "06", order: monthFirst, shortYear: true})
		if mark == "." && given == "" { // those who write points put the day first
			dates = append(dates, dateLayout{text: dayMonth + "2006"})
		} else {
			dates = append(dates,
				dateLayout{text: dayMonth + "2006", order: dayFirst},
				dateLayout{text: monthDay + "2006", order: monthFirst})
		}
	}
	return dates
}
