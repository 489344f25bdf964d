package corpus

import (
	"slices"
	"strconv"
	"strings"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/wordmap"
)

// This file holds shortcuts for the two values that make up most of a large
// file. Each gives up at anything unusual, and leaves that to the full decoder.

// plainCodes remembers the spellings that were read without complaint.
type plainCodes struct {
	spellings wordmap.Map // to a place in codes
	places    map[icd.Code]int32
	codes     []plainCode
	lists     int // how many have been read
	buffer    []icd.Code
}

type plainCode struct {
	code     icd.Code
	lastList int
}

// read returns the distinct codes of a JSON array of short strings.
func (p *plainCodes) read(list string, labels *LabelReader) ([]icd.Code, bool) {
	if !strings.HasPrefix(list, "[") {
		return nil, false
	}
	p.lists++
	codes, count := p.buffer[:0], 0
	for i := 1; i < len(list)-1; i++ {
		if list[i] == ',' || list[i] == ' ' {
			continue
		}
		if list[i] != '"' || count == MaxCodes {
			return nil, false
		}
		start := i + 1
		for i = start; i < len(list) && list[i] != '"'; {
			i++
		}
		word, ok := wordmap.Of(list[start:i])
		if !ok {
			return nil, false
		}
		place, known := p.spellings.Get(word)
		if !known {
			if place, ok = p.learn(list[start:i], labels); !ok {
				return nil, false
			}
			p.spellings.Put(word, place)
		}
		count++
		if c := &p.codes[place]; c.lastList != p.lists {
			c.lastList, codes = p.lists, append(codes, c.code)
		}
	}
	labels.total += count
	p.buffer = codes
	return append(make([]icd.Code, 0, len(codes)), codes...), true
}

func (p *plainCodes) learn(raw string, labels *LabelReader) (place int32, ok bool) {
	code, err := icd.Parse(labels.revision, icd.AnyKind, strings.Clone(raw))
	if err != nil || strings.Contains(raw, `\`) {
		return 0, false
	}
	if place, ok = p.places[code]; !ok {
		if p.places == nil {
			p.places = map[icd.Code]int32{}
		}
		place = int32(len(p.codes))
		p.places[code], p.codes = place, append(p.codes, plainCode{code: code})
	}
	return place, true
}

// scoreLayout remembers the last object of scores, since a matrix repeats its keys on every row.
type scoreLayout struct {
	codes []icd.Code
	// before holds the text between one number and the next, such as `, "I10": `.
	before []string
}

// read returns the scores of an object that differs from the last only in its numbers.
func (l *scoreLayout) read(object string) (Scores, bool) {
	if len(l.codes) == 0 || len(l.codes) != len(l.before) || !strings.HasPrefix(object, l.before[0]) {
		return Scores{}, false
	}
	values := make([]float64, len(l.codes))
	for i, before := range l.before {
		var ok bool
		if object, ok = strings.CutPrefix(object, before); ok {
			values[i], object, ok = cutNumber(object)
		}
		if !ok {
			return Scores{}, false
		}
	}
	return Scores{slices.Clip(l.codes), values}, strings.TrimSpace(object) == "}"
}

// exactPowers are the powers of ten that cutNumber divides by. Each is exact as a float64.
var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// cutNumber reads the finite JSON number that text starts with.
func cutNumber(text string) (value float64, rest string, ok bool) {
	var digits uint64
	end, point := 0, -1
	for ; end < len(text); end++ {
		if digit := text[end] - '0'; digit <= 9 {
			digits = 10*digits + uint64(digit)
		} else if text[end] == '.' {
			point = end
		} else {
			break
		}
	}
	simple := end
	for end < len(text) && (text[end]-'0' <= 9 || text[end]|0x20 == 'e' || text[end] == '-' || text[end] == '+' || text[end] == '.') {
		end++
	}
	// Up to 15 digits are exact too, so that one division rounds as ParseFloat does.
	if end == simple && point > 0 && end <= len(exactPowers) {
		return float64(int64(digits)) / exactPowers[end-point-1], text[end:], true
	}
	value, err := strconv.ParseFloat(text[:end], 64)
	return value, text[end:], err == nil
}
