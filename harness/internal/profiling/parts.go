package profiling

import (
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
)

// thisProgram describes the code of the running program.
func thisProgram() Code {
	mainModule := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		mainModule = info.Main.Path
	}
	isUsers := usersIn(mainModule)
	return Code{IsUsers: isUsers, Part: func(caller, function string) string {
		// The runtime calls a timer's function, which can have any name.
		if caller == routing && isUsers(function) {
			return operator
		}
		return nextPart(caller, function)
	}}
}

// usersIn takes a program's main module for the user's code. In keystress's own
// program, the stock workloads stand for that.
func usersIn(mainModule string) func(function string) bool {
	const ours = "github.com/keystress/keystress"
	// A symbol has the dots of its package's last element escaped.
	last := strings.LastIndexByte(mainModule, '/') + 1
	rootPackage := mainModule[:last] + strings.ReplaceAll(mainModule[last:], ".", "%2e")
	prefixes := []string{"main.", mainModule + "/", rootPackage + "."}
	if mainModule == ours {
		prefixes = []string{ours + "/harness/workload."}
	}
	return func(function string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
	}
}

// The parts of a run.
const (
	generator = "generator"
	routing   = "routing"
	operator  = "operator"
	stateAPI  = "state API"
	backend   = "backend"
	cleanup   = "cleanup"
	checker   = "checker"
	gc        = "GC"
	other     = "other"
)

var parts = []string{generator, routing, operator, stateAPI, backend, cleanup, checker, gc, other}

const (
	module = `^github\.com/keystress/keystress/`
	keyed  = module + `engines/keyed\.`
)

// signs are functions that show which part a stack has entered. The first that
// matches counts.
var signs = []struct {
	part     string
	function *regexp.Regexp
}{
	{gc, regexp.MustCompile(`^runtime\.(gcBgMarkWorker|gcAssistAlloc|gcStart|bgsweep|bgscavenge|GC$|_GC$)`)},
	{checker, regexp.MustCompile(module + `internal/check(/model)?\.`)},
	{cleanup, regexp.MustCompile(keyed + `\(\*Subtask\)\.clean$`)},
	{generator, regexp.MustCompile(module + `(loadgen|harness/internal/(feed\.\(\*Feed|userjob\.\(\*source))`)},
	{operator, regexp.MustCompile(module + `harness/workload\..*\.on[A-Z]\w*$`)},
	{routing, regexp.MustCompile(module + `harness/internal/((output|userjob)\.\(\*sink|measure\.\(\*latencyRecorder)`)},
	{routing, regexp.MustCompile(keyed + `\(\*(dispatcher|router|worker|execution|Context)\b`)},
	{stateAPI, regexp.MustCompile(keyed)},
	{backend, regexp.MustCompile(module + `engines/|^github\.com/cockroachdb/pebble|^go\.etcd\.io/bbolt`)},
}

// callback matches the methods by which the runtime enters a backend's table,
// and the bodies of loops, by which it returns to the operator.
var callback = regexp.MustCompile(`(\.(?:Get|Put|Delete|First|Next|Page|Keys|Flush)$)|-range\d+$`)

// nextPart returns the part that a function belongs to, given its caller's.
func nextPart(caller, function string) string {
	sign := ""
	for _, s := range signs {
		if s.function.MatchString(function) {
			sign = s.part
			break
		}
	}
	switch {
	case sign == gc || sign == checker || sign == operator:
		return sign
	case (caller == routing || caller == checker) && strings.HasSuffix(function, ".Process"):
		return operator
	case caller == gc || caller == cleanup:
		return caller // with the backend's work for it
	case sign == stateAPI && caller != operator, sign == routing && caller == generator:
		return caller // a helper that other parts use too
	case sign != "":
		return sign
	case caller == stateAPI:
		return calledByState(function)
	}
	return caller
}

// calledByState places users' code, which can be known only by how it is entered.
func calledByState(function string) string {
	switch match := callback.FindStringSubmatch(function); {
	case match == nil:
		return stateAPI
	case match[1] != "":
		return backend
	default:
		return operator
	}
}
