// Command realbugs measures how reliably properties.TestStore finds known
// bugs of released Go stores, and prints a Markdown table. Run it in
// examples/stores:
//
//	go run ./realbugs
//
// It fails unless each bug is found in nine runs of ten, in runs of at most 30
// seconds, and in no run on the release that fixed it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

const timeLimit = 30 * time.Second

func main() {
	seeds := flag.Int("runs", 10, "runs of each release, with seeds from 1")
	only := flag.String("library", "", "the one library to measure, such as otter")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := table(ctx, os.Stdout, *seeds, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "realbugs:", err)
		os.Exit(1)
	}
}

func table(ctx context.Context, w io.Writer, seeds int, only string) error {
	if seeds < 1 {
		return errors.New("-runs must be at least 1")
	}
	chosen := slices.DeleteFunc(slices.Clone(bugs), func(b bug) bool { return only != "" && b.library.name != only })
	if len(chosen) == 0 {
		return fmt.Errorf("no library is called %q", only)
	}
	fmt.Fprintln(w, "| release | bug | finding | found | first seen, at worst | whole run, at worst | once fixed |")
	fmt.Fprintln(w, "| --- | --- | --- | --- | --- | --- | --- |")
	measured := map[release][]run{}
	var misses []error
	for _, b := range chosen {
		buggy, fixed := release{b.library, b.buggy}, release{b.library, b.fixed}
		for _, r := range []release{buggy, fixed} {
			if r.version == "" || measured[r] != nil {
				continue
			}
			var err error
			measured[r], err = r.measure(ctx, seeds)
			if err != nil {
				return fmt.Errorf("%s %s: %w", r.library.name, r.version, err)
			}
		}
		misses = append(misses, b.row(w, measured[buggy], measured[fixed]))
	}
	return errors.Join(misses...)
}

// row prints a bug's line of the table, and returns an error if it misses the target.
func (b bug) row(w io.Writer, buggy, fixed []run) error {
	found, firstSeen, took := b.tally(buggy)
	still, _, _ := b.tally(fixed)
	onceFixed := "no fix yet"
	if b.fixed != "" {
		onceFixed = fmt.Sprintf("%d of %d on %s", still, len(fixed), b.fixed)
	}
	fmt.Fprintf(w, "| %s %s | %s | `%s` | %d of %d | %.2f s | %.1f s | %s |\n", b.library.name, b.buggy, b.what,
		strings.Join(b.findings, "` and `"), found, len(buggy), firstSeen.Seconds(), took.Seconds(), onceFixed)
	if 10*found < 9*len(buggy) || took > timeLimit || still > 0 {
		return fmt.Errorf("target missed: %s", b.what)
	}
	return nil
}

// tally counts the runs that found the bug, and returns the worst of their times.
func (b bug) tally(runs []run) (found int, firstSeen, took time.Duration) {
	for _, r := range runs {
		all, last := true, time.Duration(0)
		for _, name := range b.findings {
			after, seen := r.found[name]
			all, last = all && seen, max(last, after)
		}
		if all {
			found, firstSeen, took = found+1, max(firstSeen, last), max(took, r.took)
		}
	}
	return found, firstSeen, took
}
