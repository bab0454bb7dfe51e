package load

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/keystress/keystress/harness/internal/profiling"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// addProfile adds the stacks that Java Flight Recorder has sampled to a run, as a pprof profile.
func addProfile(run *reports.Run, stacks map[string]int64, isUsers func(function string) bool) (err error) {
	var data bytes.Buffer
	if err := toProfile(stacks).Write(&data); err != nil {
		return err
	}
	run.Profiles = []figures.Profile{{Kind: "cpu", File: "cpu.pprof", Data: data.Bytes()}}
	run.CPU, err = profiling.Summarize(data.Bytes(), profiling.Code{
		IsUsers: func(path string) bool { return isUsers(methodOf(path)) },
		Part: func(caller, path string) string {
			if isUsers(methodOf(path)) {
				return "operator"
			}
			return partOf(caller, methodOf(path))
		},
	})
	return err
}

// pathOf writes a method's package with slashes, as Go does. A summary then shows only its class and its name.
func pathOf(method string) string {
	return strings.Replace(method, ".", "/", max(strings.Count(method, ".")-1, 0))
}

func methodOf(path string) string { return strings.ReplaceAll(path, "/", ".") }

func toProfile(stacks map[string]int64) *profile.Profile {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}}
	locations := map[string]*profile.Location{}
	for _, stack := range slices.Sorted(maps.Keys(stacks)) {
		sample := &profile.Sample{Value: []int64{stacks[stack]}}
		// A generic method is called through a bridge of the same name.
		for depth, name := range slices.Compact(strings.Split(stack, ";")) {
			if depth > 0 && isPlumbing(name) {
				continue
			}
			if locations[name] == nil {
				id := uint64(len(locations) + 1)
				function := &profile.Function{ID: id, Name: pathOf(name)}
				locations[name] = &profile.Location{ID: id, Line: []profile.Line{{Function: function}}}
				p.Function = append(p.Function, function)
				p.Location = append(p.Location, locations[name])
			}
			sample.Location = append(sample.Location, locations[name])
		}
		p.Sample = append(p.Sample, sample)
	}
	return p
}

// isPlumbing reports whether a method only hands records on. As callers, these would bury the job's own
// frames under twenty others.
func isPlumbing(method string) bool {
	return slices.ContainsFunc([]string{
		"java.lang.Thread.run", flink + "runtime.taskmanager.Task.", flink + "streaming.runtime.tasks.",
		flink + "streaming.api.operators.CountingOutput", flink + "streaming.api.operators.TimestampedCollector",
		"keystress.load.MeteredOperator.",
	}, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}

const flink = "org.apache.flink."

// signs are the starts of the names that show which part a stack has entered. The first that matches counts.
var signs = []struct{ prefix, part string }{
	{"GC pause", "GC"},
	{"keystress.load.Unpacker.", "generator"},
	{"keystress.load.FrameSource", "generator"},
	{"keystress.load.DigestSink.", "digest"},
	{"keystress.load.Census.", "measuring"},
	{"keystress.load.Reporter.", "measuring"},
	{flink + "runtime.state.ttl.TtlIncrementalCleanup", "cleanup"},
	{flink + "runtime.state.AsyncSnapshotCallable", "checkpoints"},
	{flink + "runtime.state.", "backend"},
	{flink + "state.", "backend"},
	{flink + "contrib.streaming.state.", "backend"},
	{flink + "streaming.runtime.io.", "routing"},
	{flink + "streaming.runtime.operators.", "operator"},
	{flink + "streaming.api.operators.", "operator"},
	{flink + "cep.", "operator"},
}

func partOf(caller, function string) string {
	if slices.Contains([]string{"digest", "measuring", "cleanup", "checkpoints"}, caller) {
		return caller // with the backend's work for it
	}
	for _, sign := range signs {
		if strings.HasPrefix(function, sign.prefix) {
			return sign.part
		}
	}
	return caller
}
