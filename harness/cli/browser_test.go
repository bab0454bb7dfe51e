package cli_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/keystress/keystress/harness/cli"
)

func findBrowser(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("KEYSTRESS_REQUIRE_BROWSER") == "1" {
		t.Fatal("KEYSTRESS_REQUIRE_BROWSER is set, and there is no Chromium on the PATH")
	}
	t.Skip("the HTML report is not tested, since there is no Chromium on the PATH")
	return ""
}

// A tab has a report open, and records all that a page at rest has no reason to do.
type tab struct {
	t      *testing.T
	ctx    context.Context
	opened int // pages

	mu                   sync.Mutex
	requests, complaints []string
}

func openTab(t *testing.T, browser string) *tab {
	t.Helper()
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browser), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &tab{t: t, ctx: ctx}
	if err := chromedp.Listen(ctx, b.record); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *tab) open(page string, width int64) {
	b.t.Helper()
	b.opened++
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(page)}
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(address.String()))
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			b.requests = append(b.requests, e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, "console."+string(e.Type))
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b *tab) expect(what, condition string) {
	b.t.Helper()
	if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition)); err != nil || !holds {
		b.t.Fatalf("want that %s (%v)", what, err)
	}
}

func (b *tab) equal(what, script, want string) {
	b.t.Helper()
	if got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script)); err != nil || got != want {
		b.t.Errorf("%s: got %q (%v), want %q", what, got, err, want)
	}
}

// showHostileKeys runs a command on a trace of hostile keys, opens its report, and returns its folder.
func (b *tab) showHostileKeys(command ...string) (dir string) {
	b.t.Helper()
	dir = b.t.TempDir()
	trace := filepath.Join(dir, "keys.txt")
	const keys = "<script>alert(1)</script>\n\x1b[31mred\nbad\xff\na b\na  b\n"
	b.must(os.WriteFile(trace, []byte(keys), 0o666))
	var output strings.Builder
	command = append(command, "--input", trace, "--separator", "none", "--header", "no", "--out", dir)
	if status := withStandIn.Run(b.t.Context(), command, cli.Streams{Out: &output, Err: &output}); status != 0 {
		b.t.Fatalf("status %d:\n%s", status, &output)
	}
	b.open(filepath.Join(dir, "report.html"), 1200)
	return dir
}

func TestReportInBrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	b := openTab(t, findBrowser(t))
	for name, test := range map[string]func(*tab){
		"run": realRunIsShown, "charts": chartsReadOutTheirValues, "flame graph": flameGraphCanBeExplored,
		"schemes": textIsLegibleInBothSchemes, "benchmarks": benchmarksCanBeCompared,
		"failure": failureCanBeReadAndCopied, "trace": realTraceIsShown,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			test(b)
		})
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.requests) != b.opened || len(b.complaints) > 0 {
		t.Errorf("want one request for each page, and a silent console; got %q and %q", b.requests, b.complaints)
	}
}

func realRunIsShown(b *tab) {
	// A number of events, unlike a duration, gives the profiler as many samples on a busy machine.
	dir := b.showHostileKeys("run", "--workload", "count", "--repeat", "1e9", "--events", "400k",
		"--profile", "cpu,heap")
	for _, name := range []string{"cpu.pprof", "heap.pprof"} {
		_, err := os.Stat(filepath.Join(dir, name))
		b.must(err)
	}
	b.expect("the verdict comes first", `document.body.innerText.startsWith("PASS")`)
	b.expect("keys are text",
		`["<script>alert(1)</script>", "\\x1b[31mred", "bad\\xff", "a b", '"a  b"']
		.every(k => document.body.innerText.includes(k)) && document.scripts.length == 1`)

	b.expect("the heap has a profile", `document.body.innerText.includes("What fills the heap")`)
	b.expect("the CPU has a flame graph", `document.querySelectorAll(".flame .frame").length > 1`)

	b.do(chromedp.EmulateViewport(360, 700))
	b.expect("the page fits a phone", `document.documentElement.scrollWidth <= 360`)
}

func realTraceIsShown(b *tab) {
	b.showHostileKeys("inspect", "--key", "1")
	b.expect("the heading names the file", `/^The trace .*keys\.txt$/.test(document.querySelector("h1").innerText)`)
	b.expect("the lines of the chart span its axes",
		`document.querySelector(".plot svg").clientHeight == document.querySelector(".plot").clientHeight`)
}
