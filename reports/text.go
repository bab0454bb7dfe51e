package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/display"
)

// WriteText writes the result for a person at a terminal: the verdict, any failure, the
// main figures, and the command that repeats it.
func (r *Result) WriteText(w io.Writer) error { return writeText(w, func(t text) { t.result(r) }) }

// WriteVerboseText is [Result.WriteText] with every figure, check, witness and waived finding.
func (r *Result) WriteVerboseText(w io.Writer) error {
	return writeText(w, func(t text) {
		t.verbose = true
		t.result(r)
	})
}

func (t text) result(r *Result) {
	t.row(r.Headline())
	for _, v := range r.Findings() {
		t.violation(v)
	}
	if len(r.Violations) > 0 && len(r.Notes) > 0 {
		t.row()
	}
	for _, note := range r.Notes {
		t.row("Note: " + note)
	}
	if facts := t.factsOf(r); len(facts) > 0 {
		t.row()
		t.facts(facts)
	}
	for _, table := range r.figureTables() {
		t.table(table)
	}
	t.checks(r)
	if t.verbose {
		t.promises(r)
	}
	if r.Repeat != "" {
		t.row()
		t.row("Repeat: " + r.Repeat)
	}
	if like := r.likeLoad(); like != "" {
		t.row()
		t.row("A like load, of as many --events as you want:")
		t.row("  " + like)
	}
}

// minorFacts are those of a run that only the verbose text has.
var minorFacts = []string{"timed", "hottest keys", "subtasks"}

func (t text) factsOf(r *Result) facts {
	f := facts(r.Facts())
	if t.verbose {
		return f
	}
	f = slices.DeleteFunc(f, func(fact Fact) bool { return r.Run != nil && slices.Contains(minorFacts, fact.Label) })
	f.add("promises", r.tallyPromises())
	return f
}

// tallyPromises counts those that held, and names the others.
func (r *Result) tallyPromises() string {
	var parts []string
	for _, verdict := range []Verdict{Fail, Pass, Waived, Inconclusive, NotExercised, Unchecked} {
		var names []string
		for _, p := range r.Promises {
			if p.Verdict == verdict {
				names = append(names, p.Name)
			}
		}
		switch n := len(names); {
		case n == 0:
		case verdict == Fail:
			parts = append(parts, fmt.Sprint(n, " broken"))
		case verdict == Pass:
			parts = append(parts, fmt.Sprint(n, " held"))
		case verdict == Inconclusive && r.Verdict != Inconclusive:
			parts = append(parts, fmt.Sprint(n, " not judged")) // the work ended early, for another reason
		default:
			state := strings.ReplaceAll(string(verdict), "-", " ")
			parts = append(parts, fmt.Sprintf("%d %s (%s)", n, state, strings.Join(names, ", ")))
		}
	}
	return strings.Join(parts, ", ")
}

func writeText(w io.Writer, write func(text)) error {
	var out strings.Builder
	t := text{Writer: tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	write(t)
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
	if r.Inspection != nil { // which judges nothing
		return "The trace " + r.Settings["input"]
	}
	line := strings.ToUpper(string(r.Verdict)) + "  " + r.Subject()
	if c := r.Campaign; c != nil {
		line += fmt.Sprintf(", %s of %s in %.1f s",
			display.Plural(c.Cases, "case"), display.Plural(c.Steps, "step"), r.Seconds)
	}
	if r.Reason != "" {
		line += ": " + r.Reason
	}
	return line
}

// Subject returns what the result is about, such as "run of count on memory".
func (r *Result) Subject() string {
	subject := r.Command
	if workload := cmp.Or(r.Settings["workload"], r.Settings["jar"]); workload != "" {
		subject += " of " + workload
	}
	if backend := r.Settings["backend"]; backend != "" {
		subject += " on " + backend
	}
	return subject
}

// text writes rows whose cells line up. Every cell goes through Printable.
type text struct {
	*tabwriter.Writer
	verbose bool
}

func (t text) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = display.Printable(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func (t text) facts(facts []Fact) {
	for _, f := range facts {
		t.row("  "+f.Label, f.Value)
	}
}

func (t text) table(table Table) {
	t.row()
	t.row(table.Title + ":")
	for _, row := range slices.Concat([][]string{table.Header}, table.Rows) {
		t.row(slices.Concat([]string{"  " + row[0]}, row[1:])...)
	}
}

// NotableChecks returns all the checks if they are few, and otherwise those
// that did not pass.
func (r *Result) NotableChecks() []Check {
	const fewEnough = 100
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool {
		return c.Verdict == Pass && len(r.Checks) > fewEnough
	})
}

func (t text) checks(r *Result) {
	const fewEnough = 10
	if len(r.Checks) == 0 {
		return
	}
	t.row()
	passed := 0
	for _, c := range r.Checks {
		if c.Verdict == Pass {
			passed++
		}
		if c.Verdict != Pass || t.verbose || len(r.Checks) <= fewEnough {
			seconds, steps := fmt.Sprintf("%.2f s", c.Seconds), display.Plural(c.Steps, "step")
			if c.Seconds == 0 { // it is no case
				seconds, steps = "", ""
			}
			t.row("  "+string(c.Verdict), c.Name, seconds, steps, c.Note)
		}
	}
	t.row(fmt.Sprintf("  %d of %d passed", passed, len(r.Checks)))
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

func (t text) violation(v Violation) {
	t.row()
	t.row(v.Title() + ": " + v.Problem)
	if v.Waiver != "" && !t.verbose {
		t.row("  by the waiver of " + v.Waiver)
		return
	}
	t.facts(v.Facts())
	if v.Detail != "" {
		t.row()
		for line := range strings.SplitSeq(strings.TrimSpace(v.Detail), "\n") {
			t.row("  " + strings.ReplaceAll(line, "\t", "    "))
		}
	}
	if len(v.Timeline) > 0 {
		t.row()
		t.row(v.TimelineTitle() + ":")
		for _, line := range v.Setup {
			t.row("  with " + line)
		}
		t.timeline(v.Timeline)
	}
	if cautions := v.Cautions(); len(cautions) > 0 || v.Replay != "" {
		t.row()
		for _, caution := range cautions {
			t.row(caution)
		}
	}
	if v.Replay != "" {
		t.row("Replay: " + v.Replay)
	}
}

// timeline starts the text of a moment that has no item in the items' column.
func (t text) timeline(moments []Moment) {
	widest := 0
	for _, m := range moments {
		widest = max(widest, utf8.RuneCountInString(display.Printable(m.Item)))
	}
	for _, m := range moments {
		what := m.Text
		if m.Item != "" {
			what = fmt.Sprintf("%-*s  %s", widest, display.Printable(m.Item), m.Text)
		}
		t.row("  "+m.When(), m.Kind.label(), what)
	}
}

func (k MomentKind) label() string {
	if k == Other {
		return ""
	}
	return string(k)
}
