// Package scenario describes what is done to a store, as data that can be
// generated, simplified, printed and saved. It knows nothing of what the right
// answers are, so any list of steps is a valid case.
package scenario

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/display"
)

// A Case is what is done to one fresh store between opening and closing it.
type Case struct {
	// OddKeys gives the first keys names that are easily confused.
	OddKeys bool `json:"odd_keys,omitempty"`
	// Bulky makes keys long, and makes keys and padding hard to compress.
	Bulky bool `json:"bulky,omitempty"`
	// RealTime, if not 0, puts the case on the real clock, and is how long it may
	// sleep in all. A sleep that would take it past that is left out.
	RealTime time.Duration `json:"real_time,omitempty"`
	Steps    []Step        `json:"steps"`
}

// An Op is a kind of step, or of call to a store.
type Op string

// The calls. One that the store does not offer is skipped.
const (
	Set     Op = "set"
	Get     Op = "get"
	Delete  Op = "delete"
	Scan    Op = "scan"
	Keys    Op = "keys"
	Values  Op = "values"
	Held    Op = "held"
	Compact Op = "compact"

	Touch     Op = "touch"
	Update    Op = "update"
	GetOrLoad Op = "get-or-load"

	// These are called for other steps' sake, and are no steps themselves.
	Open   Op = "open"
	Close  Op = "close"
	Settle Op = "settle"
	Remove Op = "remove" // the deletes that end a case on a shared store
	// Evicted is a call from the store.
	Evicted Op = "evicted"
)

// The steps that are not single calls.
const (
	// Sleep lets the time For pass.
	Sleep Op = "sleep"
	// Await sleeps until For after Key's deadline, so that it keeps its meaning
	// when shrinking removes other steps.
	Await Op = "await"
	// Align sleeps until the store's age is a multiple of For, which is when
	// a janitor with a round period wakes too.
	Align Op = "align"
	// Yield lets other goroutines run, so that they interleave even on one core.
	Yield Op = "yield"
	// Reopen closes the store, lets the time For pass, and opens it again.
	Reopen Op = "reopen"
	// Pause stops the whole process for the time For. Inside then runs ahead of the
	// janitor, which has become late.
	Pause Op = "pause"
	// Probe finds out whether the store can be run on its clock. It writes nothing.
	Probe Op = "probe"
	// Together runs each of Workers on a goroutine of its own.
	Together Op = "together"
)

// A Step is one action. Fields that its Op has no use for are zero.
type Step struct {
	Op  Op  `json:"op"`
	Key int `json:"key,omitempty"`
	// More repeats a call on a key for that many following keys.
	More int           `json:"more,omitempty"`
	TTL  time.Duration `json:"ttl,omitempty"`
	// Padding makes a value that many bytes longer.
	Padding int           `json:"padding,omitempty"`
	For     time.Duration `json:"for,omitempty"`

	// When a scan gives its entry number At, from 0, it runs Inside, and ends if Stop is set.
	At     int    `json:"at,omitempty"`
	Inside []Step `json:"inside,omitempty"`
	Stop   bool   `json:"stop,omitempty"`

	Workers [][]Step `json:"workers,omitempty"`
	// Repeats is how many more times each worker goes through its steps.
	Repeats int `json:"repeats,omitempty"`
	// Unordered leaves the order of the workers' calls unrecorded. Recording it
	// synchronizes them, which hides races from the race detector.
	Unordered bool `json:"unordered,omitempty"`
}

// BlankKey is the one key that gets the empty value. A case sets it at most
// once, so that every value still tells which write it came from.
const BlankKey = -1

// oddKeys are prefixes of each other, end a byte range, differ only in case or
// after many bytes, or read as patterns.
var oddKeys = []string{
	"a", "a\x00", "a\xff", "A", "aa", "\xff", "\xff\xff", "a*",
	strings.Repeat("long", 40) + "1", strings.Repeat("long", 40) + "2",
}

// KeyName returns the key that the store is given for a step's Key.
func (c Case) KeyName(key int) string {
	switch {
	case key < 0:
		return "blank"
	case c.Bulky:
		return fmt.Sprintf("k%06d-%s", key, noise(key, 170))
	case c.OddKeys && key < len(oddKeys):
		return oddKeys[key]
	}
	return "k" + strconv.Itoa(key)
}

// Padding returns the bytes that make a client's value of some number longer.
func (c Case) Padding(number, length int) string {
	if c.Bulky {
		return noise(number, length)
	}
	return strings.Repeat("_", length)
}

func noise(seed, length int) string {
	random := rand.NewPCG(uint64(seed), uint64(length))
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = 'a' + byte(random.Uint64()%26)
	}
	return string(letters)
}

// WrittenKeys returns the names of all the keys that the case may write.
func (c Case) WrittenKeys() []string {
	written := map[string]bool{}
	var collect func([]Step)
	collect = func(steps []Step) {
		for _, s := range steps {
			if s.Op == Set || s.Op == Update || s.Op == GetOrLoad {
				for key := s.Key; key <= s.Key+s.More; key++ {
					written[c.KeyName(key)] = true
				}
			}
			collect(s.Inside)
			collect(slices.Concat(s.Workers...))
		}
	}
	collect(c.Steps)
	return slices.Sorted(maps.Keys(written))
}

// Concurrent reports whether the case has workers, so that its runs differ.
func (c Case) Concurrent() bool {
	return slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Op == Together })
}

// CheckSize fails for a case that would take too much memory, since every call is
// kept with its value until the case is judged. No generated case comes near that.
func (c Case) CheckSize() error {
	const gib = 1 << 30
	if size := expandedSize(c.Steps); size > gib {
		return fmt.Errorf("the case expands to %.4g GiB, which is past the limit of 1 GiB", size/gib)
	}
	return nil
}

// expandedSize is in bytes. It is a float because repeats multiply.
func expandedSize(steps []Step) (size float64) {
	const callSize = 256
	for _, s := range steps {
		size += (1 + float64(max(s.More, 0))) * (callSize + float64(max(s.Padding, 0)))
		size += expandedSize(s.Inside)
		for _, worker := range s.Workers {
			size += (1 + float64(max(s.Repeats, 0))) * expandedSize(worker)
		}
	}
	return size
}

// Lines describes the case, a step a line.
func (c Case) Lines() []string { return c.lines(c.Steps, "") }

func (c Case) lines(steps []Step, indent string) []string {
	var lines []string
	for _, s := range steps {
		lines = append(lines, indent+c.describe(s))
		lines = append(lines, c.lines(s.Inside, indent+"  ")...)
		for i, worker := range s.Workers {
			lines = append(lines, fmt.Sprintf("%s  worker %d:", indent, i+1))
			lines = append(lines, c.lines(worker, indent+"    ")...)
		}
	}
	return lines
}

// describe says what a step does, without the steps that it holds.
func (c Case) describe(s Step) string {
	keys := display.Quote(c.KeyName(s.Key))
	if s.More > 0 {
		keys += " to " + display.Quote(c.KeyName(s.Key+s.More))
	}
	switch s.Op {
	case Set, Touch, Update, GetOrLoad:
		return fmt.Sprintf("%s %s, TTL %v", s.Op, keys, s.TTL)
	case Get, Delete:
		return fmt.Sprintf("%s %s", s.Op, keys)
	case Sleep:
		return fmt.Sprintf("sleep %v", s.For)
	case Pause:
		return fmt.Sprintf("pause the process for %v", s.For)
	case Await:
		return fmt.Sprintf("sleep until %v past the deadline of %s", s.For, keys)
	case Align:
		return fmt.Sprintf("sleep until a multiple of %v", s.For)
	case Reopen:
		return fmt.Sprintf("close, sleep %v, open", s.For)
	case Together:
		return fmt.Sprintf("%d workers together, %d times over", len(s.Workers), s.Repeats+1)
	}
	if s.Stop {
		return fmt.Sprintf("scan as far as entry %d", s.At+1)
	} else if len(s.Inside) > 0 {
		return fmt.Sprintf("scan, and at entry %d", s.At+1)
	}
	return string(s.Op)
}
