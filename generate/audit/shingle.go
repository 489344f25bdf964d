package audit

import "math/bits"

// words is a text as a hash of each word, whatever its case and punctuation, with the word's range.
type words struct {
	hashes       []uint64
	starts, ends []int32
}

func hashWords(text string) words {
	const usualWord = 5 // bytes
	n := len(text) / usualWord
	w := words{make([]uint64, 0, n), make([]int32, 0, n), make([]int32, 0, n)}
	for i := 0; i < len(text); i++ {
		start, hash := i, uint64(14695981039346656037) // FNV-1a
		for ; i < len(text) && !isGap(folded[text[i]]); i++ {
			hash = (hash ^ uint64(folded[text[i]])) * 1099511628211
		}
		if i > start {
			w.hashes, w.starts, w.ends = append(w.hashes, hash), append(w.starts, int32(start)), append(w.ends, int32(i))
		}
	}
	return w
}

// shingles returns a hash of each run of length words, by its first word.
func (w words) shingles(length int) []uint64 {
	const base = 0x9e3779b97f4a7c15
	shingles := make([]uint64, 0, len(w.hashes))
	sum, top := uint64(0), uint64(1)
	for i, hash := range w.hashes {
		if sum = sum*base + hash; i < length-1 {
			top *= base
			continue
		}
		high, low := bits.Mul64(sum, base)
		shingles = append(shingles, high^low)
		sum -= top * w.hashes[i+1-length]
	}
	return shingles
}
