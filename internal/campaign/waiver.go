package campaign

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// A Waiver excuses all violations of a promise, or those of one name.
type Waiver struct{ Name, Reason string }

func (w Waiver) String() string { return w.Name + ": " + w.Reason }

func (w Waiver) promise() promise.Promise {
	name, _, _ := strings.Cut(w.Name, "/")
	return promise.Promise(name)
}

// Waivers are all that a subject has.
type Waivers []Waiver

// Cover reports whether the violation with a name is waived.
func (all Waivers) Cover(name string) bool { return all.covering(name) != nil }

// covering returns the waiver of the violation or the promise with a name, or nil.
func (all Waivers) covering(name string) *Waiver {
	for i, w := range all {
		if isWithin(name, w.Name) {
			return &all[i]
		}
	}
	return nil
}

// isWithin reports whether a name is another, or that of one of its situations.
func isWithin(name, other string) bool { return name == other || strings.HasPrefix(name, other+"/") }

func (all Waivers) validate(rows []reports.Promise, unwaivable []promise.Promise) error {
	var promises []promise.Promise
	for _, row := range rows {
		promises = append(promises, promise.Promise(row.Name))
	}
	for _, w := range all {
		switch {
		case !slices.Contains(promises, w.promise()):
			return fmt.Errorf("cannot waive %q: the promises are %v", w.Name, promises)
		case slices.Contains(unwaivable, w.promise()):
			return fmt.Errorf("cannot waive %q: nothing excuses a breach of %s", w.Name, w.promise())
		case strings.TrimSpace(w.Reason) == "":
			return fmt.Errorf("cannot waive %q without a reason", w.Name)
		}
	}
	return nil
}
