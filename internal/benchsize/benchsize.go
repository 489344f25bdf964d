// Package benchsize runs a benchmark at the three sizes that bench/run tabulates.
package benchsize

import "testing"

// Run runs the sub-benchmarks small, usual and tenfold, each with its size.
func Run(b *testing.B, small, usual int, run func(b *testing.B, size int)) {
	for i, size := range []int{small, usual, 10 * usual} {
		b.Run([]string{"small", "usual", "tenfold"}[i], func(b *testing.B) {
			b.ReportAllocs()
			run(b, size)
		})
	}
}
