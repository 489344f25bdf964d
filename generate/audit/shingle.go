package audit

import (
	"iter"
	"math/bits"

	"github.com/icdlab/icdlab/corpus"
)

// longestShingle is a power of two, so that a ring of that many words is quick to index.
const longestShingle = 16

// shingles yields the range and a hash of each run of length words, whatever their case and punctuation.
func shingles(text string, length int) iter.Seq2[corpus.Span, uint64] {
	const base = 0x9e3779b97f4a7c15
	return func(yield func(corpus.Span, uint64) bool) {
		var starts [longestShingle]int
		var hashes [longestShingle]uint64
		sum, top, words := uint64(0), uint64(1), uint(0)
		for i := 0; i < len(text); i++ {
			start, hash := i, uint64(14695981039346656037) // FNV-1a
			for ; i < len(text) && !isGap(folded[text[i]]); i++ {
				hash = (hash ^ uint64(folded[text[i]])) * 1099511628211
			}
			if i == start {
				continue
			}
			starts[words%longestShingle], hashes[words%longestShingle] = start, hash
			if sum, words = sum*base+hash, words+1; words < uint(length) {
				top *= base
				continue
			}
			first := (words - uint(length)) % longestShingle
			high, low := bits.Mul64(sum, base)
			if !yield(corpus.Span{Start: starts[first], End: i}, high^low) {
				return
			}
			sum -= top * hashes[first]
		}
	}
}
