package profiling

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/keystress/keystress/internal/figures"
)

// These bounds keep a summary small, whatever the length of the run.
const (
	maxFunctions     = 100
	maxUserFunctions = 20
	maxDepth         = 64
	thinnestBranch   = 0.001 // of the whole
)

// Code tells a summary what a profile's functions are, by their full names.
type Code struct {
	// IsUsers reports whether a function is the user's, and not a runtime's or a library's.
	IsUsers func(function string) bool
	// Part returns the part of a run that a function belongs to, given its caller's.
	// The outermost function's caller is "other".
	Part func(caller, function string) string
}

// Summarize reads a CPU profile, whose samples each end with their nanoseconds.
func Summarize(data []byte, code Code) (*figures.CPU, error) {
	t := newTally(code, func(f *figures.Frame, seconds float64) { f.Seconds += seconds })
	if err := t.read(data, 1e-9); err != nil {
		return nil, fmt.Errorf("read the CPU profile: %w", err)
	}
	cpu := &figures.CPU{Seconds: t.root.Seconds, Flame: t.root, Functions: t.costliest()}
	for _, part := range slices.Concat(parts, slices.Sorted(maps.Keys(t.parts))) {
		if !slices.ContainsFunc(cpu.Parts, func(p figures.Part) bool { return p.Name == part }) {
			cpu.Parts = append(cpu.Parts, figures.Part{Name: part, Seconds: t.parts[part]})
		}
	}
	return cpu, nil
}

// summarizeHeap reads a heap profile, whose samples each end with their bytes in use.
func summarizeHeap(data []byte, code Code) (*figures.Heap, error) {
	t := newTally(code, func(f *figures.Frame, bytes float64) { f.Bytes += bytes })
	if err := t.read(data, 1); err != nil {
		return nil, fmt.Errorf("read the heap profile: %w", err)
	}
	return &figures.Heap{Bytes: t.root.Bytes, Flame: t.root, Functions: t.costliest()}, nil
}

// stackOf returns the names of a sample's functions, the outermost first.
func stackOf(sample *profile.Sample) (stack []string) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			stack = append(stack, line.Function.Name)
		}
	}
	slices.Reverse(stack)
	return stack
}

// clutter matches a function's type arguments, and the folders before its package.
var clutter = regexp.MustCompile(`\[.*\]|^[^\[(]*/`)

var majorVersion = regexp.MustCompile(`/v\d+\.`)

func shortName(function string) string {
	return clutter.ReplaceAllString(majorVersion.ReplaceAllString(function, "."), "")
}

// A tally adds up the costs of a profile's samples.
type tally struct {
	Code
	charge    func(f *figures.Frame, cost float64)
	root      *figures.Frame
	parts     map[string]float64
	functions map[string]figures.Function
}

func newTally(code Code, charge func(*figures.Frame, float64)) *tally {
	return &tally{
		Code: code, charge: charge, root: &figures.Frame{Name: "all", Part: other},
		parts: map[string]float64{}, functions: map[string]figures.Function{},
	}
}

// read takes a sample's last value, times unit, for its cost.
func (t *tally) read(data []byte, unit float64) error {
	p, err := profile.ParseData(data)
	if err != nil {
		return err
	}
	for _, sample := range p.Sample {
		if value := sample.Value[len(sample.Value)-1]; value > 0 {
			t.add(stackOf(sample), float64(value)*unit)
		}
	}
	prune(t.root, thinnestBranch*t.root.Cost())
	return nil
}

func (t *tally) add(stack []string, cost float64) {
	frame := t.root
	part := other
	seen := map[string]bool{}
	t.charge(frame, cost)
	for depth, function := range stack {
		name := shortName(function)
		part = t.Part(part, function)
		user := t.IsUsers(function)
		if depth < maxDepth {
			frame = callee(frame, figures.Frame{Name: name, Part: part, User: user})
			t.charge(frame, cost)
		}
		f := t.functions[name]
		if !seen[name] { // recursion counts once
			f.Name, f.User = name, user
			f.Total += cost
			seen[name] = true
		}
		if depth == len(stack)-1 {
			f.Self += cost
		}
		t.functions[name] = f
	}
	t.parts[part] += cost
}

// callee returns the caller's call of a function, which it adds if need be.
func callee(caller *figures.Frame, call figures.Frame) *figures.Frame {
	i, found := slices.BinarySearchFunc(caller.Calls, call.Name,
		func(f *figures.Frame, name string) int { return cmp.Compare(f.Name, name) })
	if !found {
		caller.Calls = slices.Insert(caller.Calls, i, &call)
	}
	return caller.Calls[i]
}

// costliest also keeps the user's functions that cost little by themselves, since
// those mostly spend their time in the calls that they make on state.
func (t *tally) costliest() (kept []figures.Function) {
	functions := slices.SortedFunc(maps.Values(t.functions), func(a, b figures.Function) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	})
	var users []figures.Function
	for i, f := range functions {
		if i < maxFunctions && f.Self > 0 {
			kept = append(kept, f)
		} else if f.User {
			users = append(users, f)
		}
	}
	slices.SortStableFunc(users, func(a, b figures.Function) int { return cmp.Compare(b.Total, a.Total) })
	return append(kept, users[:min(len(users), maxUserFunctions)]...)
}

func prune(frame *figures.Frame, least float64) {
	frame.Calls = slices.DeleteFunc(frame.Calls, func(f *figures.Frame) bool { return f.Cost() < least })
	for _, call := range frame.Calls {
		prune(call, least)
	}
}
