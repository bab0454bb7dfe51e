package search

import (
	"iter"
	"slices"
)

// Shorter yields copies of items that lack a run of them: long runs first, and
// later ones before earlier, since what follows a failure never matters.
func Shorter[T any](items []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for run := (len(items) + 1) / 2; run > 0; run /= 2 {
			for end := len(items); end > 0; end -= run {
				if !yield(slices.Concat(items[:max(end-run, 0)], items[end:])) {
					return
				}
			}
		}
	}
}
