package lexcoder

import (
	"cmp"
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
const echoed = 0.25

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
	slices.SortStableFunc(likely, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	likely = likely[:min(len(likely), mostRivals)]
	for _, vague := range likely {
		vague.echo = slices.ContainsFunc(likely, func(c *candidate) bool { return c.code.Kind() == vague.code.Kind() && vague.best.Echoes(&c.best) })
		if vague.best.Stated == vague.code {
			continue
		}
		stated := vague.best.Stated.String()
		vague.superseded = slices.ContainsFunc(likely, func(c *candidate) bool {
			return c.code.Kind() == vague.code.Kind() && len(c.best.Stated.String()) > len(stated) && strings.HasPrefix(c.code.String(), stated) &&
				c.score > vague.score/2
		})
	}
	likely = slices.DeleteFunc(likely, func(c *candidate) bool { return c.superseded })
	reaches := make([]reach, len(likely))
	for i, c := range likely {
		reaches[i] = r.reach(c.code)
	}
	for i, weaker := range likely {
		for j, stronger := range likely[:i] {
			down, up := reaches[j].holds(weaker.code), reaches[i].holds(stronger.code)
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
	for i := range candidates {
		if c := &candidates[i]; c.superseded || c.excluded {
			c.score *= overruled
		} else if c.echo {
			c.score *= echoed
		}
	}
}

// A reach lists the ranges of categories that a code's Excludes1 notes name. It spares most pairs the full test.
type reach [][2]string

func (r reach) holds(code icd.Code) bool {
	category := code.Family().String()
	return slices.ContainsFunc(r, func(span [2]string) bool { return span[0] <= category && category <= span[1] })
}

func (r *rules) reach(code icd.Code) reach {
	if known, ok := r.reaches.Load(code); ok {
		return known.(reach)
	}
	var ranges reach
	for _, note := range r.table.Excludes1(code) {
		for _, ref := range note.Refs {
			low, high, _ := strings.Cut(ref, "-")
			high = cmp.Or(high, low)
			ranges = append(ranges, [2]string{low[:min(len(low), 3)], high[:min(len(high), 3)]})
		}
	}
	r.reaches.Store(code, ranges)
	return ranges
}
