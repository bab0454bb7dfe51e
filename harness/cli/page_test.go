package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/keystress/keystress/internal/compare"
	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// These parts of TestReportInBrowser open made-up results, whose figures they know.

// show opens the report of a result, in a window of some width.
func (b *tab) show(r *reports.Result, width int64) {
	b.t.Helper()
	dir := b.t.TempDir()
	if err := folder.Save(dir, r); err != nil {
		b.t.Fatal(err)
	}
	b.open(filepath.Join(dir, "report.html"), width)
}

var longFunction = "job.(*" + strings.Repeat("VeryLong", 20) + ").Process"

// measuredRun has a sample every 0.7 s. Sample i has a p99 of i ms, and the third has a stall of
// 9 s. The collector's one cycle takes both cores for two samples, and is booked at the second.
func measuredRun() *reports.Result {
	run := &reports.Run{Events: 1000}
	for i := range 10 {
		run.Series = append(run.Series, reports.Sample{
			Seconds: 0.7 * float64(i+1), Events: int64(100 * (i + 1)), GCSeconds: 0.5 + 2.8*float64(min(i/2, 1)),
			P50: time.Microsecond, P99: time.Duration(i+1) * time.Millisecond, Max: 20 * time.Millisecond,
		})
	}
	run.Series[2].Max = 9 * time.Second
	var parts []*figures.Frame
	for _, part := range []string{"generator", "routing", "state API", "backend", "cleanup", "checker", "GC", "other"} {
		parts = append(parts, &figures.Frame{Name: "lib." + part, Part: part, Seconds: 0.25, Calls: []*figures.Frame{
			{Name: "callback", Part: part, User: true, Seconds: 0.25},
		}})
	}
	recursive := &figures.Frame{Name: longFunction, Part: "operator", User: true, Seconds: 1}
	parts = append(parts, &figures.Frame{
		Name: longFunction, Part: "operator", User: true, Seconds: 2, Calls: []*figures.Frame{recursive},
	})
	run.CPU = &figures.CPU{
		Seconds: 8, Flame: &figures.Frame{Name: "all", Part: "other", Seconds: 8, Calls: parts},
		Functions: []figures.Function{{Name: "lib.GC", Self: 4, Total: 4}, {Name: longFunction, Total: 2, User: true}},
	}
	return &reports.Result{
		Command: "run", Verdict: reports.Pass, Run: run, Machine: reports.Machine{Cores: 2},
		Repeat: "keystress run --input 'two  spaces.csv'",
	}
}

// pointAt returns the place of an element that lies a share of its width from its left.
func (b *tab) pointAt(element string, share float64) (x, y float64) {
	b.t.Helper()
	point, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.left + %v * box.width, box.top + box.height / 2];
	})(%s)`, share, element)))
	b.must(err)
	return point[0], point[1]
}

func (b *tab) hover(element string, share float64) {
	b.t.Helper()
	x, y := b.pointAt(element, share)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
}

func (b *tab) click(element string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.pointAt(element, 0.5)))
}

func (b *tab) tap(element string, share float64) {
	b.t.Helper()
	x, y := b.pointAt(element, share)
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, event)
		b.must(err)
	}
}

// shown is a script for the texts of the visible elements that a selector finds.
func shown(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())
		.map(e => e.innerText.replaceAll("\n", " ")).join(", ")`, selector)
}

func chartsReadOutTheirValues(b *tab) {
	const latency = `.plot[aria-label="Latency"]`
	const plot = "document.querySelector(`" + latency + "`)"
	b.show(measuredRun(), 1200)
	b.equal("the times", shown(latency+" .x"), "0 s, 2 s, 4 s, 6 s")
	b.equal("the latencies, which the stall must not stretch",
		shown(latency+" .y"), "0 s, 2 ms, 4 ms, 6 ms, 8 ms, 10 ms")
	b.equal("the readout at rest", shown(".readout"), "")

	b.hover(plot, 0.51)
	b.equal("the readout under the pointer", shown(".readout"), "3.5 s p50 1 µs p99 5 ms")
	b.hover(`document.querySelector("h1")`, 0.5)
	b.equal("the readout once it has left", shown(".readout"), "")

	b.do(chromedp.KeyEvent(kb.Tab + kb.End + kb.ArrowLeft))
	b.equal("the first chart's readout, by keyboard", shown(".readout"), "6.3 s events a second 143")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Home + kb.ArrowRight + kb.ArrowRight))
	b.equal("the third chart's", shown(".readout"), "2.1 s max latency 9 s")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Home + kb.ArrowRight))
	b.equal("the collector's share", shown(".readout"), "2.1 s share of all cores 100%")

	b.show(measuredRun(), 390)
	b.tap(plot, 0.99)
	b.equal("the readout after a touch", shown(".readout"), "7 s p50 1 µs p99 10 ms")
	b.expect("the page fits, with it", `document.documentElement.scrollWidth <= 390`)
}

const usersFrame = `document.querySelector(".frame .is-operator")`

func flameGraphCanBeExplored(b *tab) {
	const width = usersFrame + `.offsetWidth / document.querySelector(".flame").offsetWidth`
	b.show(measuredRun(), 1200)
	b.equal("the user's functions", shown("tr.user"),
		strings.Repeat(", "+longFunction+"\t0%\t25%", 2)[2:])
	b.hover(usersFrame, 0.5)
	b.equal("the note on a frame", shown(".readout"), longFunction+" 25% of all, 2 s")
	b.expect("the note is whole, and beside the frame", `{
		const note = document.querySelector(".flame .readout");
		const gap = note.getBoundingClientRect().top - `+usersFrame+`.getBoundingClientRect().bottom;
		gap >= 0 && gap < 10 && note.scrollWidth <= note.clientWidth }`)
	b.click(usersFrame)
	b.click(`document.querySelector(".frame button")`)
	b.expect("a click on the root zooms out", width+" < 0.26")
	b.click(usersFrame)
	b.expect("a click zooms in", width+" > 0.99")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expect("Escape zooms out", width+" < 0.26")
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	b.equal("the note after an arrow key", shown(".readout"), "lib.other 3.12% of all, 250 ms")

	b.click(`document.querySelector("input")`)
	b.do(chromedp.KeyEvent("verylong"))
	b.equal("what is found", shown(".match"), longFunction+", "+longFunction)
	b.equal("its share, in which recursion counts once", shown("output"), "25% is in the functions that match.")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.equal("what is found after Escape", shown(".match"), "")
	b.click(`document.querySelector("td button")`)
	b.equal("what a row of the table finds", shown(".match"), "lib.GC")
}

// leastContrast is a script for the least contrast of any text with its background, as WCAG measures it.
const leastContrast = `{
	const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (...colours) => {
		for (paint.fillStyle of colours) paint.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(c => c / 255)
			.map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const styles = e => e ? [...styles(e.parentElement), getComputedStyle(e)] : [];
	const hasText = e => [...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim());
	Math.min(...[...document.querySelectorAll("main *")].filter(e => e.checkVisibility() && hasText(e)).map(e => {
		if (styles(e).some(s => s.opacity < 1)) return 0;
		const behind = styles(e).map(s => s.backgroundColor);
		const ratio = luminance(...behind) / luminance(...behind, getComputedStyle(e).color);
		return Math.max(ratio, 1 / ratio);
	}));
}`

func textIsLegibleInBothSchemes(b *tab) {
	legible := func(what string) {
		b.t.Helper()
		if least, err := chromedp.Run(b.ctx, chromedp.Evaluate[float64](leastContrast)); err != nil || least < 4.5 {
			b.t.Errorf("%s has text with a contrast of %.1f (%v)", what, least, err)
		}
	}
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		b.must(err)
		b.show(measuredRun(), 1200)
		b.equal("whether the page is dark",
			`String(getComputedStyle(document.body).backgroundColor == "rgb(15, 18, 24)")`, fmt.Sprint(scheme == "dark"))
		legible("a " + scheme + " run")
		b.click(usersFrame)
		legible("a " + scheme + " flame graph with a chosen frame")
		b.click(`document.querySelector("td button")`)
		legible("a " + scheme + " flame graph after a search")
		b.show(failure(), 1200)
		legible("a " + scheme + " failure")
		b.show(comparison(), 390)
		legible("a " + scheme + " comparison")
	}
}

// benchmark has two workloads on one backend.
func benchmark(backend string, throughput float64) *reports.Result {
	r := &reports.Result{Command: "bench", Verdict: reports.Pass, Bench: new(figures.Bench), Seconds: throughput}
	for _, workload := range []string{"count", "totals"} {
		e := figures.Estimate{Median: throughput, Low: throughput, High: throughput}
		for i := range 9 {
			e.Samples = append(e.Samples, throughput+float64(i-4))
		}
		r.Bench.Cells = append(r.Bench.Cells, figures.Cell{
			Name: workload + "/backend=" + backend + "/skew=0.99/parallelism=2", Digest: "0", Throughput: e,
		})
	}
	return r
}

func comparison() *reports.Result {
	return compare.Results(benchmark("memory", 500e3), benchmark("memory", 400e3), compare.Thresholds{Throughput: 0.1})
}

func benchmarksCanBeCompared(b *tab) {
	b.show(comparison(), 390)
	b.equal("the changes and outcomes that a phone shows", `[...document.querySelectorAll("td")]
		.filter(e => e.checkVisibility() && e.getBoundingClientRect().right <= 390 - 12)
		.map(e => e.innerText).filter(text => text == "-20.0%" || text == "worse").join()`, "-20.0%,worse,-20.0%,worse")
	b.expect("nothing scrolls sideways",
		`[document.documentElement, ...document.querySelectorAll(".card")].every(e => e.scrollWidth <= e.clientWidth)`)

	merged, err := compare.Merge(benchmark("memory", 520e3), benchmark("pebble", 260e3))
	b.must(err)
	b.show(merged, 1200)
	b.equal("the bars of a merged benchmark",
		`[...document.querySelectorAll("u")]
		.map(e => Math.round(100 * e.offsetWidth / e.parentElement.offsetWidth)).join()`,
		"98,49,98,49")
}

var (
	longKey    = strings.Repeat("k", 400)
	alikeItems = []string{"a b", "a  b", longKey + "1" + longKey, longKey + "2" + longKey}
)

func failure() *reports.Result {
	v := reports.Violation{
		Promise: "isolation", Problem: `a read gave the value of key "a b"`, Key: `"a  b"`,
		Replay: "keystress replay 'two  spaces.json'",
	}
	for i, kind := range []reports.MomentKind{reports.Written, reports.Other, reports.Expired, reports.Broken} {
		v.Timeline = append(v.Timeline, reports.Moment{Kind: kind, Item: display.Quote(alikeItems[i]), Text: "set 1"})
	}
	return &reports.Result{
		Command: "verify", Verdict: reports.Fail, Violations: []reports.Violation{v}, Notes: []string{"a note"},
		Promises: []reports.Promise{{Name: "loops", Verdict: reports.Inconclusive}},
	}
}

func failureCanBeReadAndCopied(b *tab) {
	b.show(failure(), 390)
	b.expect("the failure comes first", `/^FAIL\s+keystress verify\s+Broken: isolation/.test(document.body.innerText)`)
	b.equal("the promises that were not judged", shown(".badge"), "")
	b.equal("the key", shown(".problem + dl dd"), `"a  b"`)
	b.equal("the number of keys that look different",
		`String(new Set([...document.querySelectorAll(".moments code")].map(e => e.innerText)).size)`, "4")
	b.expect("the page fits a phone", `document.documentElement.scrollWidth <= 390`)

	b.click(`document.querySelector(".copy")`)
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](`document.querySelector(".copy").innerText == "Copied"`))
	b.must(err)
	b.expect("there is a place to paste", `!document.body.appendChild(document.createElement("textarea")).focus()`)
	_, err = chromedp.Call(b.ctx, input.DispatchKeyEvent,
		input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	b.must(err)
	b.equal("what was copied", `document.activeElement.value`, failure().Violations[0].Replay)
}
