package metrics

import (
	"maps"
	"slices"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/wordmap"
)

// A vocabulary numbers codes in the order in which it meets them.
type vocabulary struct {
	codes      []icd.Code
	wellFormed wordmap.Map
	malformed  map[icd.Code]int32
}

func (v *vocabulary) id(code icd.Code) int32 {
	next := int32(len(v.codes))
	if word, short := wordmap.Of(code.String()); short && code.WellFormed() {
		// The lowest bits of the kind and the revision tell each pair apart.
		word |= wordmap.Word(code.Kind()&1)<<7 | wordmap.Word(code.Revision()&1)<<15
		if id, known := v.wellFormed.Get(word); known {
			return id
		}
		v.wellFormed.Put(word, next)
	} else {
		if id, known := v.malformed[code]; known {
			return id
		}
		if v.malformed == nil {
			v.malformed = map[icd.Code]int32{}
		}
		v.malformed[code] = next
	}
	v.codes = append(v.codes, code)
	return next
}

func (v *vocabulary) idsOf(codes []icd.Code) []int32 {
	ids := make([]int32, len(codes))
	for i, code := range codes {
		ids[i] = v.id(code)
	}
	return ids
}

func (v *vocabulary) clone() vocabulary {
	return vocabulary{slices.Clone(v.codes), v.wellFormed.Clone(), maps.Clone(v.malformed)}
}
