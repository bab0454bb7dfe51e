package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// Setup says what a case's timeline does not: its settings, and those of its states,
// wherever they are not the plainest. After shrinking, those are the ones that matter.
func Setup(c *script.Case) (lines []string) {
	names := newNames(c)
	for i, state := range c.States {
		if traits := traitsOf(state); len(traits) > 0 && uses(c.Steps, i) {
			lines = append(lines, fmt.Sprintf("the %s: %s", names.state(i, ""), strings.Join(traits, "; ")))
		}
	}
	switch c.Cache {
	case script.LargeCache:
	case script.NoCache:
		lines = append(lines, "the backend's cache off")
	case script.TinyCache:
		lines = append(lines, "a tiny cache in the backend")
	default:
		lines = append(lines, "a cache of "+display.Plural(int(c.Cache), "byte")+" in the backend")
	}
	if c.KeyGroups > 0 {
		lines = append(lines, display.Plural(c.KeyGroups, "key group"))
	}
	if c.Batch > 0 {
		lines = append(lines, "batches of "+display.Plural(c.Batch, "record"))
	}
	if c.Parallelism > 1 {
		lines = append(lines, fmt.Sprint("parallelism ", c.Parallelism))
	}
	if c.Background {
		lines = append(lines, "cleanup running in the background")
	}
	if f := c.Fail; f != nil {
		lines = append(lines, fmt.Sprintf("the backend's %s %s made to fail", humanize.Ordinal(f.Number), f.Method))
	}
	return lines
}

func traitsOf(s script.State) (traits []string) {
	if s.TTL.OnRead {
		traits = append(traits, "a read renews the TTL")
	}
	if s.TTL.ReturnExpired {
		traits = append(traits, "expired items are returned until they are swept")
	}
	if s.Size > 0 {
		traits = append(traits, "values have "+display.Plural(s.Size, "byte"))
	}
	if s.Pad > 0 {
		traits = append(traits, "values are up to "+display.Plural(s.Pad, "byte")+" longer")
	}
	return traits
}

func uses(steps []script.Step, state int) bool {
	return slices.ContainsFunc(steps, func(s script.Step) bool {
		return s.Op.OnState() && s.State == state || uses(s.Body, state)
	})
}

// names are those of a case's states, for a reader.
type names struct {
	states []script.State
	// kinds has each state's kind. A generated name tells a reader nothing, so it adds only
	// one that the backend is given, or that tells two states apart.
	kinds []string
}

func newNames(c *script.Case) names {
	n := names{states: c.States}
	alike := map[string]int{}
	for i, s := range c.States {
		if uses(c.Steps, i) {
			alike[display.Declared(s.Kind, s.TTL.Millis)]++
		}
	}
	for _, s := range c.States {
		kind := string(s.Kind)
		if s.Alias != nil || alike[display.Declared(s.Kind, s.TTL.Millis)] > 1 {
			kind += " " + display.Quote(s.StoredName())
		}
		n.kinds = append(n.kinds, kind)
	}
	return n
}

func (n names) state(i int, subscript string) string {
	return display.Declared(n.kinds[i]+subscript, n.states[i].TTL.Millis)
}

// item names a key's state in a timeline, and the field if there is one.
func (n names) item(key []byte, state int, field *string) string {
	subscript := ""
	if field != nil && n.states[state].Kind == probe.MapKind {
		subscript = "[" + display.Quote(*field) + "]"
	}
	return keyLabel(display.Quote(key)) + n.state(state, subscript)
}

func keyLabel(quoted string) string { return "key " + quoted + ", " }
