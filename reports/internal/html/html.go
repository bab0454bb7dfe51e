// Package html renders a result as one page that needs nothing else: no network,
// and no library. Its script only adds ways to explore what is drawn.
//
// The page stays under 2 MB, because it cuts every list and text that can grow
// with the input; result.json has them whole.
package html

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

//go:embed page.html page.css page.js
var files embed.FS

const (
	maxBytes = 2_000_000
	// A page that is too large is made again, with the bounds on its lists halved.
	maxHalvings = 8

	maxLine       = 800 // characters
	maxDetail     = 8000
	maxRows       = 400
	maxViolations = 10
	maxBars       = 64
)

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"text":    line,
	"detail":  detail,
	"command": func(command string) string { return display.Printable(cut(command, maxDetail)) },
	"comma":   humanize.Comma,
	"percent": display.Percent,
	"class":   class,
	"share":   func(share float64) string { return fmt.Sprintf("%.4f", share) },
	"plural":  display.Plural[int],
	"round":   func(n float64) string { return fmt.Sprintf("%.2f", n) },
}).ParseFS(files, "*"))

// Write writes the page for a result.
func Write(w io.Writer, r *reports.Result) error {
	var out bytes.Buffer
	for halvings := 0; halvings == 0 || out.Len() >= maxBytes && halvings <= maxHalvings; halvings++ {
		out.Reset()
		if err := pageTemplate.Execute(&out, newPage(r, halvings)); err != nil {
			return err
		}
	}
	_, err := out.WriteTo(w)
	return err
}

// A page is what the template shows. The embedded result is for single values.
type page struct {
	*reports.Result
	Tiles     []tile
	Failures  []failure
	Promises  []reports.Promise
	Tables    []reports.Table
	Notes     []string
	Checks    []reports.Check
	Charts    []chart
	RankChart *chart
	LikeLoad  string
	Bars      []barChart
	Spreads   []spread
	Profiles  []profile
	Files     []string
	// Cut is set if some list is longer than the page shows.
	Cut      bool
	halvings int
}

// A tile is a figure at the top of the page.
type tile struct{ Value, Label string }

func newPage(r *reports.Result, halvings int) *page {
	p := &page{Result: r, Tables: r.Tables(), halvings: halvings}
	p.Tiles, p.Promises = first(p, tiles(r), maxBars), first(p, r.Promises, maxBars)
	p.Notes = first(p, r.Notes, maxBars)
	p.Checks = first(p, r.NotableChecks(), maxRows)
	for _, v := range first(p, r.Findings(), maxViolations) {
		p.Failures = append(p.Failures, p.newFailure(v))
	}
	p.Tables = first(p, p.Tables, 12)
	for i, t := range p.Tables {
		p.Tables[i].Rows = first(p, t.Rows, 2*maxRows/max(len(p.Tables), 2))
	}
	if r.Run != nil {
		p.Charts, p.Bars = charts(r.Run, r.Machine.Cores), p.barCharts(r.Run)
	}
	if t := r.Inspection; t != nil && t.Keys != nil {
		p.RankChart, p.LikeLoad = rankChart(t.Keys), t.Generate
	}
	p.Spreads = first(p, p.spreads(), maxBars)
	p.addProfiles()
	return p
}

// first returns at most n items, and has the page say so if there are more.
func first[T any](p *page, items []T, n int) []T {
	n = max(n>>p.halvings, 1)
	p.Cut = p.Cut || len(items) > n
	return items[:min(len(items), n)]
}

func tiles(r *reports.Result) (tiles []tile) {
	if run := r.Run; run != nil {
		tiles = append(tiles, tile{display.Count(run.EventsPerSecond), "events a second"},
			tile{display.Count(float64(run.Events)), "events"})
		if run.Latency != nil {
			tiles = append(tiles, tile{display.Nanoseconds(float64(run.Latency.P99)), "p99 latency"})
		}
		tiles = append(tiles, tile{figures.Memory.Format(float64(run.PeakMemoryBytes)), "peak memory"})
	}
	if t := r.Inspection; t != nil && t.Keys != nil {
		tiles = append(tiles, tile{display.Count(float64(t.Rows)), "rows"},
			tile{display.Count(float64(t.Distinct)), "distinct keys"}, tile{fmt.Sprintf("%.2f", t.Skew), "skew"})
	}
	if c := r.Campaign; c != nil {
		tiles = append(tiles, tile{humanize.Comma(c.Cases), "cases"}, tile{humanize.Comma(c.Steps), "steps"},
			tile{display.Nanoseconds(r.Seconds * 1e9), "of search"})
	}
	if r.Crash != nil {
		tiles = append(tiles, tile{fmt.Sprint(len(r.Crash.Attempts)), "processes"})
	}
	if r.Bench != nil {
		for _, versus := range r.Bench.Versus {
			label := versus.Backend + " against " + versus.Peer
			if versus.Checked {
				label = "checked " + label
			}
			tiles = append(tiles, tile{fmt.Sprintf("%.2f×", versus.GeometricMean), label})
		}
	}
	if len(r.Promises) > 0 {
		kept := slices.DeleteFunc(slices.Clone(r.Promises), func(p reports.Promise) bool {
			return p.Verdict != reports.Pass
		})
		tiles = append(tiles, tile{fmt.Sprintf("%d of %d", len(kept), len(r.Promises)), "promises shown to hold"})
	}
	return tiles
}

func cut(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// line is for every text from the result. The template escapes markup, but not
// control characters or overrides of direction.
func line(text string) string { return display.Shorten(text, maxLine) }

func detail(text string) string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\t", "    "), "\n")
	for i := range lines {
		lines[i] = display.Printable(lines[i])
	}
	return cut(strings.Join(lines, "\n"), maxDetail)
}

// class returns the style of a word, such as an outcome or a part of the CPU time.
func class(word string) string {
	if strings.ContainsAny(word, "/=.") || len(word) > 20 {
		return ""
	}
	return "is-" + strings.ToLower(strings.ReplaceAll(line(word), " ", "-"))
}
