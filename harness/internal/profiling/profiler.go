// Package profiling takes several profiles of one run, and sums up those of the CPU and the heap.
//
// pkg/profile runs one mode at a time. So it runs the CPU profile during the
// load, and writes the other kinds, which are snapshots, one by one afterwards.
package profiling

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/trace"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/profile"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/scratch"
	"github.com/keystress/keystress/reports"
)

type option = func(*profile.Profile)

// A kind is a profile that can be asked for.
type kind struct {
	name string
	// written is pkg/profile's name for the file, and saved is ours.
	written, saved string
	mode           option
}

var kinds = []kind{
	{"cpu", "cpu.pprof", "cpu.pprof", profile.CPUProfile},
	{"trace", "trace.out", "trace.out", profile.TraceProfile},
	{"goroutine", "goroutine.pprof", "goroutine.pprof", profile.GoroutineProfile},
	{"mutex", "mutex.pprof", "mutex.pprof", profile.MutexProfile},
	{"block", "block.pprof", "block.pprof", profile.BlockProfile},
	{"heap", "mem.pprof", "heap.pprof", profile.MemProfileHeap},
	{"allocs", "mem.pprof", "allocs.pprof", profile.MemProfileAllocs},
}

// Kinds names the profiles that can be asked for.
func Kinds() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Validate returns an error unless every name is a kind of profile.
func Validate(names []string) error {
	known := Kinds()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no profile %.40q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// busy guards pkg/profile, which ends the process if it is started twice.
var busy sync.Mutex

// A Profiler is the profiles of one run. One of no profiles does nothing.
type Profiler struct {
	dir   *scratch.Dir
	kinds []kind
	// stops end the profiles that record all the time, by kind.
	stops    map[string]func()
	profiles []figures.Profile
	err      error
}

// Start begins the named profiles. The caller must call Stop, once.
func Start(names []string) (*Profiler, error) {
	s := &Profiler{stops: map[string]func(){}}
	if err := Validate(names); err != nil || len(names) == 0 {
		return s, err
	}
	if !busy.TryLock() {
		return nil, errors.New("another run in this process is being profiled")
	}
	// pkg/profile overwrites files, and exits if it cannot: give it a folder of its own.
	s.dir, s.err = scratch.Make("")
	if s.err != nil {
		busy.Unlock()
		return nil, fmt.Errorf("make a folder for profiles: %w", s.err)
	}
	for _, k := range kinds {
		if slices.Contains(names, k.name) {
			s.kinds = append(s.kinds, k)
			s.begin(k)
		}
	}
	return s, nil
}

func (s *Profiler) begin(k kind) {
	switch {
	case k.name == "trace" && len(s.stops) > 0:
		s.stops[k.name] = s.traceDirectly(k)
	case k.name == "trace" || k.name == "cpu":
		s.stops[k.name] = s.start(k)
	case k.name == "mutex":
		runtime.SetMutexProfileFraction(1)
	case k.name == "block":
		runtime.SetBlockProfileRate(1)
	}
}

func (s *Profiler) start(k kind) (stop func()) {
	// Unless it is given a rate, a memory profile switches sampling off.
	return profile.Start(profile.MemProfileRate(runtime.MemProfileRate), k.mode,
		profile.ProfilePath(s.dir.Path), profile.NoShutdownHook, profile.Quiet).Stop
}

// traceDirectly is for when pkg/profile is busy with the CPU profile.
func (s *Profiler) traceDirectly(k kind) (stop func()) {
	file, err := os.Create(filepath.Join(s.dir.Path, k.written))
	if err == nil {
		err = trace.Start(file)
	}
	return func() {
		if err == nil {
			trace.Stop()
		}
		s.err = errors.Join(s.err, err, file.Close())
	}
}

// Stop ends the profiles.
func (s *Profiler) Stop() {
	if len(s.kinds) == 0 {
		return
	}
	defer busy.Unlock()
	defer s.dir.Close()
	for _, k := range s.kinds {
		stop := s.stops[k.name]
		if k.written == "mem.pprof" {
			runtime.GC() // a memory profile is as of the last collection
		}
		if stop == nil {
			stop = s.start(k)
		}
		stop()
		s.collect(k)
	}
}

// collect checks what was written, since pkg/profile ignores errors.
func (s *Profiler) collect(k kind) {
	data, err := os.ReadFile(filepath.Join(s.dir.Path, k.written))
	if err == nil && len(data) == 0 {
		err = errors.New("nothing was written; the disk may be full, or another profiler running")
	}
	if err != nil {
		s.err = errors.Join(s.err, fmt.Errorf("take the %s profile: %w", k.name, err))
		return
	}
	s.profiles = append(s.profiles, figures.Profile{Kind: k.name, File: k.saved, Data: data})
}

// Report gives a run the profiles of a stopped profiler, and summaries of those of
// the CPU and the heap.
func (s *Profiler) Report(run *reports.Run) error {
	run.Profiles = s.profiles
	errs := []error{s.err}
	for _, p := range s.profiles {
		var err error
		switch p.Kind {
		case "cpu":
			run.CPU, err = Summarize(p.Data, thisProgram())
		case "heap":
			run.Heap, err = summarizeHeap(p.Data, thisProgram())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
