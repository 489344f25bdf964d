package metrics

import (
	"iter"
	"slices"

	"github.com/icdlab/icdlab/icd"
)

// sameCodes is quick for the rows of a matrix, which share one slice.
func sameCodes(a, b []icd.Code) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// Sets holds a set of codes for each record, in four bytes a code.
// The zero value is empty and ready to use.
type Sets struct {
	vocabulary
	sets [][]int32
	// Sets are cut from blocks, so that growth copies nothing.
	block []int32
	// lastSet holds, for each code, the number of sets when it was last added.
	lastSet []int32
	// columns and columnIDs remember the codes last given to AddAtLeast.
	columns   []icd.Code
	columnIDs []int32
}

const blockSize = 1 << 16

// SetsOf returns the given sets.
func SetsOf(sets [][]icd.Code) *Sets {
	s := new(Sets)
	for _, codes := range sets {
		s.Add(codes)
	}
	return s
}

// Len returns the number of records.
func (s *Sets) Len() int { return len(s.sets) }

// Add appends one record's codes. A repeat counts once.
func (s *Sets) Add(codes []icd.Code) {
	s.open(len(codes))
	for _, code := range codes {
		s.put(s.id(code))
	}
	s.close()
}

// AddAtLeast appends, as one record's, the codes whose score is at least threshold.
// It keeps codes, which must not be modified afterwards.
func (s *Sets) AddAtLeast(threshold float64, codes []icd.Code, scores []float64) {
	if !sameCodes(codes, s.columns) {
		s.columns, s.columnIDs = codes, s.idsOf(codes)
	}
	s.open(len(codes))
	for i, score := range scores {
		if score >= threshold {
			s.put(s.columnIDs[i])
		}
	}
	s.close()
}

func (s *Sets) open(room int) {
	if cap(s.block) < room {
		s.block = make([]int32, 0, max(blockSize, 8*room))
	}
}

func (s *Sets) put(id int32) {
	for int(id) >= len(s.lastSet) {
		s.lastSet = append(s.lastSet, -1)
	}
	if set := int32(len(s.sets)); s.lastSet[id] != set {
		s.lastSet[id], s.block = set, append(s.block, id)
	}
}

func (s *Sets) close() {
	s.sets, s.block = append(s.sets, s.block), s.block[len(s.block):]
}

// Pick returns a read-only view of the given records, in that order.
// A negative index gives an empty set.
func (s *Sets) Pick(records []int) *Sets {
	picked := &Sets{vocabulary: s.vocabulary, sets: make([][]int32, len(records))}
	for i, record := range records {
		if record >= 0 {
			picked.sets[i] = s.sets[record]
		}
	}
	return picked
}

// Frequencies yields each code that a record carries, and how many do.
func (s *Sets) Frequencies() iter.Seq2[icd.Code, int] {
	counts := make([]int, len(s.codes))
	for _, set := range s.sets {
		for _, id := range set {
			counts[id]++
		}
	}
	return func(yield func(icd.Code, int) bool) {
		for id, count := range counts {
			if count > 0 && !yield(s.codes[id], count) {
				return
			}
		}
	}
}
