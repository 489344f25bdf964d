package lexcoder

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/icdlab/icdlab/icd"
)

// rules are the coding conventions that hold between the codes of one note.
type rules struct {
	table   *icd.Table
	reaches sync.Map // icd.Code → reach
}

// overruled is what is left of the score of a code that a convention drops. It still ranks, below any threshold in use.
const overruled = 0.1

// echoed is what is left of the score of a vague word, such as "tumor", that the note also spells out.
const echoed = 0.17

// mostRivals bounds the pairs compared in a note that names a whole table.
const mostRivals = 500

// apply marks the candidates that a more specific one supersedes, or that an Excludes1 note rules out.
func (r *rules) apply(candidates []candidate, allowed func(icd.Code) bool) {
	var likely []*candidate
	for i := range candidates {
		if c := &candidates[i]; c.score >= defaultThreshold && allowed(c.code) {
			likely = append(likely, c)
		}
	}
	byScore := func(a, b *candidate) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(likely, byScore)
	likely = likely[:min(len(likely), mostRivals)]
	for _, vague := range likely {
		vague.echo = slices.ContainsFunc(likely, func(c *candidate) bool {
			return vague.best.Echoes(&c.best) && c.code.Kind() == vague.code.Kind() && (c.code.Family() == vague.code.Family() || r.residual(vague.code))
		})
		if vague.best.Stated == vague.code {
			continue
		}
		stated := vague.best.Stated.String()
		vague.superseded = slices.ContainsFunc(likely, func(c *candidate) bool {
			return c.code.Kind() == vague.code.Kind() && len(c.best.Stated.String()) > len(stated) && strings.HasPrefix(c.code.String(), stated) &&
				c.score > vague.score/2
		})
	}
	for _, c := range likely {
		if c.superseded {
			c.score *= overruled
		} else if c.echo {
			c.score *= echoed
		}
	}
	likely = slices.DeleteFunc(likely, func(c *candidate) bool { return c.score < defaultThreshold })
	slices.SortStableFunc(likely, byScore)
	reaches, categories := make([]reach, len(likely)), make([]uint32, len(likely))
	for i, c := range likely {
		reaches[i], categories[i] = r.reach(c.code), category(c.code.String())
	}
	for i, weaker := range likely {
		for j, stronger := range likely[:i] {
			down, up := reaches[j].holds(categories[i]), reaches[i].holds(categories[j])
			if !down && !up || stronger.excluded || weaker.excluded || !r.table.Conflict(weaker.code, stronger.code) {
				continue
			}
			// A note that goes one way says "not here, but there". Where it goes both ways, the vaguer code yields.
			if down && !up && weaker.score > stronger.score*0.7 || down && up && stronger.best.Stated != stronger.code && weaker.best.Len() > stronger.best.Len() {
				stronger.excluded = true
			} else {
				weaker.excluded = true
			}
		}
	}
	for _, c := range likely {
		if c.excluded {
			c.score *= overruled
		}
	}
}

// residual reports whether code is for cases that say no more. Hypertension is not, so portal hypertension does not explain it.
func (r *rules) residual(code icd.Code) bool {
	title := r.table.Title(code)
	return strings.Contains(title, "nspecified") || strings.Contains(title, "not elsewhere classified")
}

// A reach lists the ranges of categories that a code's Excludes1 notes name. It spares most pairs the full test.
type reach [][2]uint32

// category turns the first three characters of a code or a prefix into a number of the same order.
func category(code string) uint32 {
	var first [4]byte
	copy(first[:3], code)
	return binary.BigEndian.Uint32(first[:])
}

func (r reach) holds(category uint32) bool {
	return slices.ContainsFunc(r, func(span [2]uint32) bool { return span[0] <= category && category <= span[1] })
}

func (r *rules) reach(code icd.Code) reach {
	if known, ok := r.reaches.Load(code); ok {
		return known.(reach)
	}
	var ranges reach
	for _, note := range r.table.Excludes1(code) {
		for _, ref := range note.Refs {
			low, high, _ := strings.Cut(ref, "-")
			if span := [2]uint32{category(low), category(cmp.Or(high, low))}; !slices.Contains(ranges, span) {
				ranges = append(ranges, span)
			}
		}
	}
	r.reaches.Store(code, ranges)
	return ranges
}
