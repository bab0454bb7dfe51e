package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the result as JUnit XML: a test for the verdict, and one for
// each promise, check, benchmark and compared metric.
func (r *Result) WriteJUnit(w io.Writer) error {
	s := junitSuite{Name: Printable("keystress " + r.Subject()), Seconds: fmt.Sprintf("%.3f", r.Seconds)}
	var text strings.Builder
	_ = r.WriteText(&text) // a Builder cannot fail
	verdict := r.Verdict
	if verdict == Inconclusive {
		verdict = Error // were it skipped, the suite would look as if it had passed
	}
	s.add("verdict", r.Subject(), verdict, r.Reason, text.String())
	for _, p := range r.Promises {
		s.add("promises", p.Name, p.Verdict, string(p.Verdict)+": "+p.Statement, "")
	}
	for _, c := range r.Checks {
		s.add("checks", c.Name, c.Verdict, c.Note, "")
	}
	if r.Bench != nil && r.Verdict == Pass {
		for _, c := range r.Bench.Cells {
			s.add("benchmarks", c.Name, Pass, "", "")
		}
	}
	if r.Comparison != nil {
		verdicts := map[Outcome]Verdict{Worse: Fail, TooFew: Inconclusive}
		for _, c := range r.Comparison.Changes {
			s.add(string(c.Metric), c.Cell, cmp.Or(verdicts[c.Outcome], Pass), c.String(), "")
		}
	}
	data, err := xml.MarshalIndent(s, "  ", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, data)
	}
	return err
}

func (s *junitSuite) add(class, name string, verdict Verdict, message, text string) {
	c, m := junitCase{Class: Printable("keystress." + class), Name: Printable(name)}, &junitMessage{Printable(message), text}
	switch verdict {
	case Pass:
	case Fail:
		c.Failure, s.Failures = m, s.Failures+1
	case Unchecked, NotExercised, Inconclusive:
		c.Skipped, s.Skipped = m, s.Skipped+1
	default:
		c.Error, s.Errors = m, s.Errors+1
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}
