package reports

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/display"
)

// WriteMarkdown writes the result for the summary of a CI job.
func (r *Result) WriteMarkdown(w io.Writer) error {
	var m markdown
	if r.Inspection != nil { // which has no verdict to give
		m.paragraph("## ", r.Headline())
	} else {
		m.paragraph("## ", strings.ToUpper(string(r.Verdict))+": keystress "+r.Subject())
	}
	m.paragraph("", r.Reason)
	for _, v := range r.Findings() {
		m.violation(v)
	}
	for _, note := range r.Notes {
		m.paragraph("> ", note)
	}
	m.facts(r.Facts())
	for _, t := range append(r.Tables(), r.checkTable()) {
		m.table(t)
	}
	if len(r.Promises) > 0 {
		m.folded("Promises: "+r.tallyPromises(), func() { m.table(r.promiseTable()) })
	}
	m.command("Repeat:", r.Repeat)
	m.command("A like load:", r.likeLoad())
	_, err := io.WriteString(w, m.String())
	return err
}

// markdown escapes every text that it is given.
type markdown struct{ strings.Builder }

var markdownEscapes = func() *strings.Replacer {
	// A viewer also makes links of bare addresses, and one space of several.
	pairs := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "://", `\://`, "www.", `www\.`, "  ", "&nbsp;&nbsp;"}
	for _, c := range "\\`*_[]|~#$@" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...)
}()

func escapeMarkdown(text string) string { return markdownEscapes.Replace(display.Printable(text)) }

func (m *markdown) paragraph(markup, text string) {
	if text != "" {
		m.WriteString(markup + escapeMarkdown(text) + "\n\n")
	}
}

func (m *markdown) command(label, command string) {
	if command != "" {
		m.WriteString(label + "\n\n")
		m.preformatted(command)
	}
}

// preformatted uses an element, since a line could hold whatever ends a fence.
func (m *markdown) preformatted(lines ...string) {
	for i, line := range lines {
		lines[i] = html.EscapeString(display.Printable(line))
	}
	m.WriteString("<pre>" + strings.Join(lines, "\n") + "</pre>\n\n")
}

// folded hides what body writes until the reader asks for it.
func (m *markdown) folded(summary string, body func()) {
	m.WriteString("<details><summary>" + html.EscapeString(display.Printable(summary)) + "</summary>\n\n")
	body()
	m.WriteString("</details>\n\n")
}

func (m *markdown) facts(facts []Fact) {
	for _, f := range facts {
		fmt.Fprintf(m, "- **%s**: %s\n", f.Label, escapeMarkdown(f.Value))
	}
	if len(facts) > 0 {
		m.WriteString("\n")
	}
}

func (m *markdown) table(t Table) {
	if len(t.Rows) == 0 {
		return
	}
	m.paragraph("### ", t.Title)
	m.row(t.Header)
	m.WriteString(strings.Repeat("| --- ", len(t.Header)) + "|\n")
	for _, row := range t.Rows {
		m.row(row)
	}
	m.WriteString("\n")
}

func (m *markdown) row(cells []string) {
	for _, cell := range cells {
		m.WriteString("| " + escapeMarkdown(cell) + " ")
	}
	m.WriteString("|\n")
}

func (m *markdown) violation(v Violation) {
	m.paragraph("### ", v.Title()+": "+v.Problem)
	m.facts(v.Facts())
	// A detail is advice, or stacks, or advice and then stacks.
	advice, stacks, _ := strings.Cut(strings.TrimSpace(v.Detail), "\n\n")
	if strings.Contains(advice, "\n") {
		advice, stacks = "", strings.TrimSpace(v.Detail)
	}
	m.paragraph("", advice)
	if stacks != "" {
		const most = 100 // a job's summary may have 1 MiB
		lines := strings.Split(strings.ReplaceAll(stacks, "\t", "    "), "\n")
		m.folded("Details", func() { m.preformatted(lines[:min(len(lines), most)]...) })
	}
	m.timeline(v)
	for _, caution := range v.Cautions() {
		m.paragraph("", caution)
	}
	m.command("Replay:", v.Replay)
}

func (m *markdown) timeline(v Violation) {
	if len(v.Timeline) == 0 {
		return
	}
	m.paragraph("", v.TimelineTitle()+":")
	for _, line := range v.Setup {
		m.paragraph("- with ", line)
	}
	t := Table{Header: []string{"when", "what", "item", "how"}}
	for _, moment := range v.Timeline {
		t.Rows = append(t.Rows, []string{moment.When(), moment.Kind.label(), moment.Item, moment.Text})
	}
	m.table(t)
}

func (r *Result) promiseTable() Table {
	t := Table{Header: []string{"promise", "verdict", "witnesses"}}
	for _, p := range r.Promises {
		var witnesses []string
		for _, h := range p.Hazards {
			witnesses = append(witnesses, h.Name+" "+humanize.Comma(r.Witnesses[h.Name]))
		}
		t.Rows = append(t.Rows, []string{p.Name, string(p.Verdict), strings.Join(witnesses, "; ")})
	}
	return t
}

func (r *Result) checkTable() Table {
	t := Table{Title: "Checks", Header: []string{"check", "verdict", "note"}}
	for _, c := range r.NotableChecks() {
		t.Rows = append(t.Rows, []string{c.Name, string(c.Verdict), c.Note})
	}
	return t
}
