package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// WriteText writes the result for a person at a terminal: the verdict first, and
// last the command to run next.
func (r *Result) WriteText(w io.Writer) error {
	var out strings.Builder
	t := text{tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	t.row(r.Headline())
	if r.Run != nil {
		t.run(r.Run)
	}
	t.checks(r.Checks)
	t.promises(r)
	if r.Repeat != "" {
		t.row()
		t.row("Repeat: " + r.Repeat)
	}
	for i := range r.Violations {
		t.violation(&r.Violations[i])
	}
	_ = t.Flush() // a Builder cannot fail
	for line := range strings.Lines(out.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// Headline returns the verdict in a line, with what it is about and its cause.
func (r *Result) Headline() string {
	line := strings.ToUpper(string(r.Verdict)) + "  " + r.Command
	if workload := r.Settings["workload"]; workload != "" {
		line += " of " + workload
	}
	if backend := r.Settings["backend"]; backend != "" {
		line += " on " + backend
	}
	if c := r.Campaign; c != nil {
		line += fmt.Sprintf(", %s cases of %s steps in %.1f s", humanize.Comma(c.Cases), humanize.Comma(c.Steps), r.Seconds)
	}
	if r.Reason != "" {
		line += ": " + r.Reason
	}
	return line
}

// text writes rows whose cells line up. Every cell goes through Printable.
type text struct{ *tabwriter.Writer }

func (t text) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = Printable(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// fact writes a labelled row, unless it has nothing to say.
func (t text) fact(label, value string) {
	if value != "" {
		t.row("  "+label, value)
	}
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func percent(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) }

func (t text) run(r *Run) {
	t.row()
	t.fact("input", r.Input)
	t.fact("events", fmt.Sprintf("%s in %.2f s, with %s outputs", humanize.Comma(r.Events), r.LoadSeconds, humanize.Comma(r.Outputs)))
	t.fact("throughput", humanize.Comma(int64(r.EventsPerSecond))+" events/s")
	t.fact("digest", r.Digest)
	if r.CheckedKeyShare == 1 {
		t.fact("checked", "every read of every key")
	} else if r.CheckedKeyShare > 0 {
		t.fact("checked", "every read of "+percent(r.CheckedKeyShare)+" of the keys; --check-memory allows more")
	}
	t.fact("peak memory", size(r.PeakMemoryBytes))
	s := r.State
	t.fact("state", fmt.Sprintf("%s items of %s, in %s of memory and %s of disk", humanize.Comma(s.Items), size(s.Bytes), size(s.MemoryBytes), size(s.DiskBytes)))
	if s.StoreReads+s.StoreWrites > 0 {
		t.fact("store", fmt.Sprintf("%s reads and %s writes past the cache", humanize.Comma(s.StoreReads), humanize.Comma(s.StoreWrites)))
	}
	if r.Events > 0 {
		t.fact("hottest keys", r.hottest())
		t.fact("subtasks", r.balance())
	}
}

func (r *Run) hottest() string {
	var keys []string
	for _, k := range r.HotKeys[:min(len(r.HotKeys), 5)] {
		keys = append(keys, fmt.Sprintf("%.48s (%s)", k.Key, percent(k.Share)))
	}
	if len(keys) == 0 {
		return "none stands out"
	}
	return strings.Join(keys, ", ")
}

func (r *Run) balance() string {
	n, total := len(r.SubtaskEvents), float64(r.Events)
	if n < 2 {
		return ""
	}
	least, most := float64(slices.Min(r.SubtaskEvents)), float64(slices.Max(r.SubtaskEvents))
	return fmt.Sprintf("%d, with %s to %s of the events; the busiest has %.2f times the mean",
		n, percent(least/total), percent(most/total), most*float64(n)/total)
}

func (t text) checks(checks []Check) {
	const fewEnough = 100 // to list those that passed
	if len(checks) > 0 {
		t.row()
	}
	passed := 0
	for _, c := range checks {
		if c.Verdict == Pass {
			passed++
		}
		if c.Verdict != Pass || len(checks) <= fewEnough {
			t.row("  "+string(c.Verdict), c.Name, fmt.Sprintf("%.2f s", c.Seconds), fmt.Sprint(c.Steps, " steps"), c.Note)
		}
	}
	if len(checks) > 0 {
		t.row(fmt.Sprintf("  %d of %d passed", passed, len(checks)))
	}
}

func (t text) promises(r *Result) {
	if len(r.Promises) > 0 {
		t.row()
	}
	var unseen []string
	for _, p := range r.Promises {
		verdict, name, rows := "  "+string(p.Verdict), p.Name, 0
		for _, h := range p.Hazards {
			if n := r.Witnesses[h.Name]; n > 0 {
				t.row(verdict, name, h.Name, humanize.Comma(n))
				verdict, name, rows = "", "", rows+1
			} else {
				unseen = append(unseen, h.Name)
			}
		}
		if rows == 0 {
			t.row(verdict, name, "", "")
		}
	}
	if len(unseen) > 0 {
		t.row()
		t.row("Not exercised: " + strings.Join(unseen, ", "))
	}
}

func (t text) violation(v *Violation) {
	t.row()
	t.row("Broken: " + v.Promise + ": " + v.Problem)
	t.fact("where", v.Where)
	t.fact("state", v.State)
	t.fact("key", v.Key)
	t.fact("field", v.Field)
	t.fact("expected", v.Expected)
	t.fact("actual", v.Actual)
	if v.Detail != "" {
		t.row()
		for line := range strings.SplitSeq(strings.TrimSpace(v.Detail), "\n") {
			t.row("  " + strings.ReplaceAll(line, "\t", "    "))
		}
	}
	if len(v.Timeline) > 0 {
		t.row()
		t.row("The smallest case found that breaks it:")
	}
	for _, m := range v.Timeline {
		t.row(fmt.Sprintf("  %d ms", m.At), string(m.Kind), m.Item, m.Text)
	}
	if v.Flaky {
		t.row("It depends on timing, and does not fail every time.")
	}
	if v.Replay != "" {
		t.row()
		t.row("Replay: " + v.Replay)
	}
}
