package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
)

// WriteJob writes what a Flink job is made of, which verify shows before it searches.
// [Result.WriteText] leaves that out.
func (r *Result) WriteJob(w io.Writer) error {
	return writeText(w, func(t text) {
		for _, table := range jobTables(r.Job) {
			t.table(table)
		}
		t.row()
	})
}

func jobTables(job *figures.Job) []Table {
	if job == nil {
		return nil
	}
	operators := Table{
		Title:  fmt.Sprintf("The job %q, on Flink %s", job.Name, job.Flink),
		Header: []string{"operator", "is", "key", "state or records"},
	}
	for _, op := range job.Operators {
		holds := []string{op.Records}
		if len(op.States) > 0 {
			holds = nil
		}
		for _, s := range op.States {
			holds = append(holds, fmt.Sprintf("%s (%s)", s.Name, display.Declared(s.Kind, s.TTLMillis)))
		}
		operators.Rows = append(operators.Rows, []string{op.Name, describeRole(op), describeKey(op), holds[0]})
		for _, more := range holds[1:] {
			operators.Rows = append(operators.Rows, []string{"", "", "", more})
		}
	}
	if len(job.Cautions) == 0 {
		return []Table{operators}
	}
	cautions := Table{Title: "Worth knowing", Header: []string{"these change no verdict"}}
	for _, caution := range job.Cautions {
		cautions.Rows = append(cautions.Rows, []string{caution})
	}
	return []Table{operators, cautions}
}

func describeRole(op figures.Operator) string {
	switch {
	case op.Role == "source" || op.Role == "sink":
		return op.Role + ", not opened"
	case op.Role == "skipped":
		return "not run"
	case op.Function != "":
		return op.Function[strings.LastIndexByte(op.Function, '.')+1:]
	}
	return op.Role
}

func describeKey(op figures.Operator) string {
	if len(op.KeyFields) == 0 {
		return op.KeyType
	}
	return op.KeyType + ", from " + strings.Join(op.KeyFields, ", ")
}
