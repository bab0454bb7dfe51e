package drive

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// ownFrame starts the name of each function of this package in a stack.
var ownFrame = reflect.TypeFor[run]().PkgPath() + "."

// A goroutine is one stack of a dump of all, whose first line is such as
// "goroutine 7 [sync.Mutex.Lock, synctest bubble 1]:".
type goroutine struct{ state, stack string }

// goroutines returns all but the caller's.
func goroutines() []goroutine {
	dump := make([]byte, 32<<10)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	var all []goroutine
	for _, stack := range strings.Split(strings.TrimSpace(string(dump[:n])), "\n\n")[1:] {
		header, _, _ := strings.Cut(stack, "\n")
		_, state, _ := strings.Cut(header, "[")
		all = append(all, goroutine{state, stack})
	}
	return all
}

func (g goroutine) inBubble() bool { return strings.Contains(g.state, "synctest bubble") }

// waitsForLock is the one kind of waiting on the bubble's own goroutines that stops its clock.
func (g goroutine) waitsForLock() bool {
	return strings.HasPrefix(g.state, "sync.Mutex.") || strings.HasPrefix(g.state, "sync.RWMutex.")
}

// waitsOnBubble is false for one that runs, could run, or waits for the outside world.
func (g goroutine) waitsOnBubble() bool {
	return g.waitsForLock() || strings.Contains(g.state, "(durable)")
}

// mayWaitForClock is true for a sleeper, and for a call that waits for an answer,
// which a timer may bring. A janitor that waits on its ticker is taken to hold no lock.
func (g goroutine) mayWaitForClock() bool {
	return strings.HasPrefix(g.state, "sleep") || !g.waitsForLock() && strings.Contains(g.stack, ownFrame+"(*actor).record")
}

// inStore is false for one that waits in this package, or in package testing.
func (g goroutine) inStore() bool {
	for _, line := range strings.Split(g.stack, "\n")[1:] {
		if !startsWithAny(line, "\t", "time.", "sync.", "runtime.", "internal/") {
			return !startsWithAny(line, ownFrame, "testing.", "testing/", "created by ")
		}
	}
	return false
}

func (g goroutine) startedByStore() bool {
	return g.inBubble() && !strings.Contains(g.stack, ownFrame+"(*run).") && !strings.Contains(g.stack, "\ntesting/synctest.")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// storeFrames cuts a stack down to what lies between a panic, if there is one, and this package.
func storeFrames(stack string) string {
	if at := strings.LastIndex(stack, "\npanic("); at >= 0 {
		stack = stack[at+1:]
	}
	stack, _, _ = strings.Cut(stack, "\n"+ownFrame)
	return stack
}

func stacks(all []goroutine) string {
	const most = 5
	var texts []string
	for _, g := range all[:min(len(all), most)] {
		texts = append(texts, storeFrames(g.stack))
	}
	return strings.Join(texts, "\n\n")
}
