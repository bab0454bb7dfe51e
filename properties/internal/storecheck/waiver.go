package storecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keystress/keystress/properties/promise"
)

// A Waiver excuses the findings of a promise, or the one finding of a name.
type Waiver struct{ Name, Reason string }

// Waivers are all that a store has.
type Waivers []Waiver

// unwaivable are the promises that no user of a store can do without.
var unwaivable = []promise.Promise{promise.Isolation, promise.Deletion, promise.NoPanic}

// Promise returns the promise that the waiver concerns.
func (w Waiver) Promise() promise.Promise {
	name, _, _ := strings.Cut(w.Name, "/")
	return promise.Promise(name)
}

// Covers reports whether the waiver excuses the finding or the promise of a name.
func (w Waiver) Covers(name string) bool {
	return name == w.Name || strings.HasPrefix(name, w.Name+"/")
}

// For returns the waiver that covers a name, or nil.
func (all Waivers) For(name string) *Waiver {
	if i := slices.IndexFunc(all, func(w Waiver) bool { return w.Covers(name) }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Validate reports the first waiver that cannot be granted.
func (all Waivers) Validate() error {
	for _, w := range all {
		switch {
		case !slices.Contains(promises, w.Promise()):
			return fmt.Errorf("cannot waive %q: the promises are %v", w.Name, promises)
		case slices.Contains(unwaivable, w.Promise()):
			return fmt.Errorf("cannot waive %q: nothing excuses a breach of %v", w.Name, unwaivable)
		case strings.TrimSpace(w.Reason) == "":
			return fmt.Errorf("cannot waive %q without a reason", w.Name)
		}
	}
	return nil
}
