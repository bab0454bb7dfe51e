package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/agext/levenshtein"
	"github.com/alecthomas/kong"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/internal/machine"
	"github.com/keystress/keystress/properties/fault"
)

func backendName(b harness.Backend) string    { return b.Name }
func workloadName(w workload.Workload) string { return w.Name }
func faultName(f *fault.Fault) string         { return f.Name }

func (p Program) workloads() []workload.Workload { return slices.Concat(p.Workloads, workload.Stock()) }

// defaultWorkload returns the name of the program's first job, or else that of a stock workload.
func (p Program) defaultWorkload(stock string) string {
	for _, w := range p.Workloads {
		if w.Job != nil {
			return w.Name
		}
	}
	return stock
}

func faults() []*fault.Fault { return slices.Concat(fault.All(), fault.Performance()) }

func names[T any](all []T, name func(T) string) string {
	var list []string
	for _, item := range all {
		list = append(list, name(item))
	}
	return strings.Join(list, ", ")
}

// find returns the item with a name, or an error that suggests the nearest.
func find[T any](what, wanted string, all []T, name func(T) string) (found T, err error) {
	const few = 10
	hint := "choose from " + names(all, name)
	nearest := 1 + max(len(wanted)/3, 2)
	if len(all) > few {
		hint = `"keystress list" shows them all`
	}
	for _, item := range all {
		if name(item) == wanted {
			return item, nil
		}
		if d := distance(strings.ToLower(wanted), name(item)); d < nearest {
			hint, nearest = suggest(name(item)), d
		}
	}
	return found, fmt.Errorf("there is no %s %.80q; %s", what, wanted, hint)
}

func suggest(name string) string { return fmt.Sprintf("did you mean %q?", name) }

// distance counts edits, but takes a word of the name, as rocksdb is of flink-rocksdb, for near.
func distance(typed, name string) int {
	if slices.Contains(strings.Split(name, "-"), typed) {
		return 1
	}
	return levenshtein.Distance(typed, name, nil)
}

// explainDash rewords the error for -events, which kong takes for -e and then
// suggests -h. Go's own tools have such flags.
func explainDash(err error, args []string) error {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && strings.HasPrefix(err.Error(), "unknown flag") {
		for _, arg := range args {
			typed, _, _ := strings.Cut(arg, "=")
			if slices.ContainsFunc(parse.Context.Flags(), func(f *kong.Flag) bool { return typed == "-"+f.Name }) {
				return fmt.Errorf("unknown flag %s, %s", typed, suggest("-"+typed))
			}
		}
	}
	return err
}

func (p Program) findBackend(name string) (harness.Backend, error) {
	return find("backend", name, p.Backends, backendName)
}

func (p Program) findWorkload(name string) (workload.Workload, error) {
	return find("workload", name, p.workloads(), workloadName)
}

// findFault returns nil for no name.
func findFault(name string) (*fault.Fault, error) {
	if name == "" {
		return nil, nil
	}
	return find("fault", name, faults(), faultName)
}

type listCommand struct{}

func (listCommand) Run(in *invocation) error {
	w := tabwriter.NewWriter(in.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Backends: %s\n\nWorkloads:\n", names(in.Backends, backendName))
	for _, workload := range in.workloads() {
		fmt.Fprintf(w, "  %s\t%s\n", workload.Name, workload.About)
	}
	fmt.Fprintln(w, "\nFaults:")
	for _, f := range faults() {
		fmt.Fprintf(w, "  %s\t%s\n", f.Name, f.About)
	}
	return w.Flush()
}

type versionCommand struct{}

func (versionCommand) Run(in *invocation) error {
	build := machine.ThisBuild()
	_, err := fmt.Fprintf(in.Out, "keystress %s, built with %s\n", build.Version, build.Go)
	return err
}
