package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
)

const (
	maxProfiles  = 12
	maxFrames    = 4000 // in all flame graphs together
	topFunctions = 12
)

// A profile is that of the CPU or of the heap, ready to draw.
type profile struct {
	Title, About string
	Parts        []bar
	// Flame is nil if the profile has no samples.
	Flame  *frame
	Tables []functionTable
}

// A frame's Width is in percent of its caller, and its Share is of the whole.
type frame struct {
	Name, Part, Cost string
	User             bool
	Width, Share     float64
	Calls            []*frame
}

// A functionTable has the costs of its functions as shares of the whole.
type functionTable struct {
	Title     string
	Functions []figures.Function
}

// costs are what the summaries of the CPU and of the heap have in common.
type costs struct {
	whole     float64
	format    func(float64) string
	flame     *figures.Frame
	functions []figures.Function
}

func (p *page) addProfiles() {
	var cells []figures.Cell
	if p.Run != nil {
		cells = []figures.Cell{{CPU: p.CPU, Heap: p.Heap, Profiles: p.Run.Profiles}}
	} else if p.Bench != nil {
		cells = slices.Clone(p.Bench.Cells)
	}
	for _, c := range cells {
		for _, file := range c.Profiles {
			p.Files = append(p.Files, file.File)
		}
	}
	p.Files = first(p, p.Files, maxRows)
	cells = slices.DeleteFunc(cells, func(c figures.Cell) bool { return c.CPU == nil && c.Heap == nil })
	cells = first(p, cells, maxProfiles)
	for _, c := range cells {
		frames := maxFrames >> p.halvings / len(cells)
		if c.CPU != nil && c.Heap != nil {
			frames /= 2
		}
		if c.CPU != nil {
			p.Profiles = append(p.Profiles, cpuProfile(c.Name, c.CPU, frames))
		}
		if c.Heap != nil {
			p.Profiles = append(p.Profiles, heapProfile(c.Name, c.Heap, frames))
		}
	}
}

func cpuProfile(cell string, cpu *figures.CPU, frames int) profile {
	seconds := func(s float64) string { return display.Nanoseconds(s * 1e9) }
	p := costs{cpu.Seconds, seconds, cpu.Flame, cpu.Functions}.draw(frames)
	p.Title, p.About = "Where the CPU time goes", about(cell, seconds(cpu.Seconds)+" in all")
	for _, part := range cpu.Parts {
		if share := part.Seconds / cpu.Seconds; share > 0 {
			p.Parts = append(p.Parts, bar{part.Name, display.Percent(share), 100 * share})
		}
	}
	return p
}

func heapProfile(cell string, heap *figures.Heap, frames int) profile {
	size := figures.Memory.Format
	p := costs{heap.Bytes, size, heap.Flame, heap.Functions}.draw(frames)
	p.Title = "What fills the heap"
	p.About = about(cell, size(heap.Bytes)+" in use at the end of the load, by where it was allocated")
	return p
}

func about(cell, text string) string {
	if cell == "" {
		return text
	}
	return cell + ": " + text
}

// draw keeps the widest of the frames.
func (c costs) draw(frames int) (p profile) {
	if c.whole <= 0 || c.flame == nil {
		return p
	}
	var thinnest float64
	if all := costsIn(c.flame, nil); len(all) > frames {
		slices.Sort(all)
		thinnest = all[len(all)-frames-1]
	}
	p.Flame = c.newFrame(c.flame, c.whole, thinnest)
	p.Tables = []functionTable{c.table("The costliest functions", c.functions)}
	users := slices.DeleteFunc(slices.Clone(c.functions), func(f figures.Function) bool { return !f.User })
	slices.SortStableFunc(users, func(a, b figures.Function) int { return cmp.Compare(b.Total, a.Total) })
	if len(users) > 0 {
		p.Tables = append(p.Tables, c.table("The costliest of your code", users))
	}
	return p
}

func (c costs) table(title string, functions []figures.Function) functionTable {
	functions = slices.Clone(functions[:min(len(functions), topFunctions)])
	for i := range functions {
		functions[i].Self /= c.whole
		functions[i].Total /= c.whole
	}
	return functionTable{title, functions}
}

func costsIn(f *figures.Frame, all []float64) []float64 {
	if f == nil {
		return all
	}
	for _, call := range f.Calls {
		all = costsIn(call, all)
	}
	return append(all, f.Cost())
}

func (c costs) newFrame(f *figures.Frame, caller, thinnest float64) *frame {
	share := f.Cost() / c.whole
	drawn := &frame{
		Name: f.Name, Part: f.Part, User: f.User, Width: 100 * f.Cost() / caller, Share: share,
		Cost: fmt.Sprintf("%s of all, %s", display.Percent(share), c.format(f.Cost())),
	}
	for _, call := range f.Calls {
		if call != nil && call.Cost() > thinnest {
			drawn.Calls = append(drawn.Calls, c.newFrame(call, f.Cost(), thinnest))
		}
	}
	return drawn
}
