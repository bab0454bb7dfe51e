// Package multiset compares lists whose order does not matter.
package multiset

// Without returns the items that are left once each of the others has cancelled one with its id.
func Without[T any, ID comparable](items, others []T, id func(T) ID) (left []T) {
	counts := map[ID]int{}
	for _, other := range others {
		counts[id(other)]++
	}
	for _, item := range items {
		counts[id(item)]--
		if counts[id(item)] < 0 {
			left = append(left, item)
		}
	}
	return left
}
