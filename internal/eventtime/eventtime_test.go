package eventtime

import "testing"

func TestDisorderIsEvenAndWithinItsBound(t *testing.T) {
	const events, disorder = 50_000, 4
	inOrder := Schedule{PerSecond: 200}
	late := Schedule{PerSecond: 200, Disorder: disorder, Seed: 7}
	var pairs [disorder + 1][disorder + 1]int
	var previous int64
	for position := int64(1); position <= events; position++ {
		behind := inOrder.At(position) - late.At(position)
		if behind < 0 || behind > disorder {
			t.Fatalf("event %d is %d ms behind", position, behind)
		}
		pairs[previous][behind]++
		previous = behind
	}
	for first, row := range pairs {
		for second, n := range row {
			if n < 1800 || n > 2200 {
				t.Errorf("%d ms followed %d ms %d times, want about 2000", second, first, n)
			}
		}
	}
}
