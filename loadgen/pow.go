package loadgen

import "math"

// pow is x^y for x >= 1 and y >= 0, with the same bits on every architecture.
// math.Pow is not: it rests on assembly and on fused multiply-adds, and one
// differing bit could change a key, and with it a run's digest. The float64
// conversions in this file forbid the compiler to fuse.
func pow(x, y float64) float64 { return exp(float64(y * log(x))) }

// log sums the series of 2*atanh((m-1)/(m+1)) for the mantissa m of x.
func log(x float64) float64 {
	half, exponent := math.Frexp(x)
	m := float64(2 * half)
	z := (m - 1) / (m + 1)
	var sum float64
	for power, n := z, 1.0; sum+power != sum; n += 2 {
		sum += power / n
		power = float64(power * z * z)
	}
	return float64(2*sum) + float64(float64(exponent-1)*math.Ln2)
}

// exp sums the Taylor series for what is left of x after whole doublings.
func exp(x float64) float64 {
	doublings := math.Floor(x / math.Ln2)
	rest := x - float64(doublings*math.Ln2)
	var sum float64
	for term, n := 1.0, 1.0; sum+term != sum; n++ {
		sum += term
		term = term * rest / n
	}
	return math.Ldexp(sum, int(doublings))
}
