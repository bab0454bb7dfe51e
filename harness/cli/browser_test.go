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

// profiledRun leaves the report of a run on hostile keys in a folder.
func profiledRun(t *testing.T, dir string) {
	t.Helper()
	trace := filepath.Join(dir, "keys.txt")
	const keys = "<script>alert(1)</script>\n\x1b[31mred\nbad\xff\na b\na  b\n"
	if err := os.WriteFile(trace, []byte(keys), 0o666); err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	status := withStandIn.Run(t.Context(), []string{
		"run", "--workload", "count", "--input", trace, "--separator", "none", "--header", "no",
		"--repeat", "1e9", "--duration", "1s", "--profile", "cpu,heap", "--out", dir,
	}, cli.Streams{Out: &output, Err: &output})
	if status != 0 {
		t.Fatalf("status %d:\n%s", status, &output)
	}
	for _, name := range []string{"cpu.pprof", "heap.pprof"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
	}
}

func TestReportInBrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	b := openTab(t, findBrowser(t))
	for name, test := range map[string]func(*tab){
		"run": realRunIsShown, "charts": chartsReadOutTheirValues, "flame graph": flameGraphCanBeExplored,
		"schemes": textIsLegibleInBothSchemes, "benchmarks": benchmarksCanBeCompared,
		"failure": failureCanBeReadAndCopied,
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
	dir := b.t.TempDir()
	profiledRun(b.t, dir)
	b.open(filepath.Join(dir, "report.html"), 1200)
	b.expect("the verdict comes first", `document.body.innerText.startsWith("PASS")`)
	b.expect("keys are text",
		`["<script>alert(1)</script>", "\\x1b[31mred", "bad\\xff", "a b", '"a  b"']
		.every(k => document.body.innerText.includes(k)) && document.scripts.length == 1`)

	b.expect("the heap has a profile", `document.body.innerText.includes("What fills the heap")`)
	b.expect("some frame is narrow", `
		var share = e => e.offsetWidth / document.querySelector(".flame").offsetWidth;
		var narrow = [...document.querySelectorAll(".frame button")].find(e => share(e) > 0.005 && share(e) < 0.6);
		(narrow.id = "narrow") != ""`)
	b.do(chromedp.Click(chromedp.CSS("#narrow")))
	b.expect("a click zooms in", `share(narrow) > 0.99`)
	b.do(chromedp.Click(chromedp.CSS(".flame > .frame > button")))
	b.expect("a click on the root zooms out", `share(narrow) < 0.6`)

	b.do(chromedp.EmulateViewport(360, 700))
	b.expect("the page fits a phone", `document.documentElement.scrollWidth <= 360`)
}
