package runner

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

// countCaseHazards counts the hazards that follow from the steps of a case that has passed.
func (r *caseRun) countCaseHazards() {
	w := &r.witnesses
	r.retireTables()
	if r.injector.fired.Load() {
		r.countInjected() // and the case has stopped short of the rest
		return
	}
	keys := namedKeys(r.c)
	hashes := map[int32]bool{}
	for i, key := range keys {
		count(w, hazard.HostileBytes, hostile(key))
		count(w, hazard.PrefixKeys, i > 0 && strings.HasPrefix(key, keys[i-1]))
		count(w, hazard.EqualHashes, hashes[keyed.HashString(key)])
		hashes[keyed.HashString(key)] = true
	}
	type setting struct {
		kind                            probe.Kind
		expires, onRead, returnsExpired bool
	}
	settings := map[setting]bool{}
	for _, k := range r.checkers {
		if k == nil {
			continue
		}
		for _, state := range k.read {
			s := r.c.States[state]
			settings[setting{s.Kind, s.TTL.Millis > 0, s.TTL.OnRead, s.TTL.ReturnExpired}] = true
			count(w, hazard.ExtremeTTL, s.TTL.Millis == 1 || k.at > math.MaxInt64-s.TTL.Millis)
		}
	}
	count(w, hazard.KindAndSetting, len(settings) == 5*5)
	segments := r.c.Segments()
	for i, next := range segments[1:] {
		count(w, hazard.ScaledIn, next.Parallelism < segments[i].Parallelism)
		count(w, hazard.ScaledOut, next.Parallelism > segments[i].Parallelism)
		count(w, hazard.StepsAfterCheckpoint, segments[i].To-segments[i].Saved > 1)
		count(w, hazard.RestoredAgain, i > 0)
	}
	count(w, hazard.Drained, r.External == nil && drains(r.c))
}

// namedKeys returns, in order, the keys that steps give one by one.
func namedKeys(c *script.Case) (keys []string) {
	for i := range c.Steps {
		if step := &c.Steps[i]; step.Keys.Count == 0 {
			keys = append(keys, step.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// retireTables counts what the tables of a finished job have seen, and lets go of
// them. Otherwise a case would hold its state once more for every restore.
func (r *caseRun) retireTables() {
	for _, table := range r.tables {
		r.witnesses[hazard.BytesReused] += int64(table.reuses)
		count(&r.witnesses, hazard.LargestValue, table.longestValue == engines.MaxValue)
	}
	count(&r.witnesses, hazard.ManyTables, len(r.tables) > 1000)
	r.tables = nil
}

func count(w *hazard.Counts, h hazard.Hazard, occurred bool) {
	if occurred {
		w[h]++
	}
}

func hostile(text string) bool {
	return text == "" || len(text) > 255 || strings.Contains(text, "\x00") || strings.Contains(text, "\xff")
}

// drains reports whether a case's last step comes after every deadline.
func drains(c *script.Case) bool {
	n := len(c.Steps)
	if n < 2 || c.Steps[n-1].Op.OnState() || c.Steps[n-2].Keys.Spread {
		return false
	}
	var longest int64
	for _, s := range c.States {
		longest = max(longest, s.TTL.Millis)
	}
	return longest > 0 && uint64(c.Steps[n-1].At-c.Steps[n-2].At) >= uint64(longest)
}

func (r *caseRun) countInjected() {
	method := r.c.Fail.Method
	r.witnesses[hazard.ErrorInjected]++
	count(&r.witnesses, hazard.ErrorInLoop, method == "next")
	count(&r.witnesses, hazard.ErrorInCleanup, method == "due" || method == "refile")
}

func (r *caseRun) unreached() string {
	if f := r.c.Fail; f != nil && !r.injector.fired.Load() {
		return fmt.Sprintf("the backend's %s number %d, which was to fail, never came", f.Method, f.Number)
	}
	for i := range r.c.Steps {
		if r.hasUncompared(&r.c.Steps[i]) {
			return fmt.Sprintf("a want of step %d was never reached", i+1)
		}
	}
	return ""
}

func (r *caseRun) hasUncompared(s *script.Step) bool {
	for i := range s.Body {
		if r.hasUncompared(&s.Body[i]) {
			return true
		}
	}
	if s.Want == "" {
		return false
	}
	_, compared := r.compared.Load(s)
	return !compared
}
