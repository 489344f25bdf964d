package sample

import (
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/memo"
)

// A Checker tells which codes one patient can't have together, by Excludes1 or
// by sex. It asks the table each question once, and is safe for concurrent use.
type Checker struct {
	table    *icd.Table
	traits   memo.Map[icd.Code, *traits]
	excluded memo.Map[[2]*traits, bool]
}

// NewChecker returns a Checker for the codes of table.
func NewChecker(table *icd.Table) *Checker { return &Checker{table: table} }

// Conflict reports whether code is ruled out beside any of others.
func (c *Checker) Conflict(code icd.Code, others []icd.Code) bool {
	own := c.traitsOf(code)
	for _, other := range others {
		if c.conflict(own, c.traitsOf(other)) {
			return true
		}
	}
	return false
}

// A zone is the codes that share their first two characters, numbered in sort order.
const zones = 26 * 10

func zoneOf(text string) int {
	if len(text) < 2 {
		return 0
	}
	return min(max(int(text[0])-'A', 0), 25)*10 + min(max(int(text[1])-'0', 0), 9)
}

type traits struct {
	code icd.Code
	sex  icd.Sex
	zone int
	// names marks the zones that the code's Excludes1 notes reach, which spares the table most pairs.
	names [zones]bool
}

func (c *Checker) traitsOf(code icd.Code) *traits { return c.traits.Get(code, c.newTraits) }

func (c *Checker) newTraits(code icd.Code) *traits {
	t := &traits{code: code, sex: c.table.Sex(code), zone: zoneOf(code.String())}
	for _, note := range c.table.Excludes1(code) {
		for _, ref := range note.Refs {
			low, high, _ := strings.Cut(ref, "-")
			for zone := zoneOf(low); zone <= max(zoneOf(low), zoneOf(high)); zone++ {
				t.names[zone] = true
			}
		}
	}
	return t
}

func (c *Checker) conflict(a, b *traits) bool {
	if !a.sex.Fits(b.sex) {
		return true
	}
	if !a.names[b.zone] && !b.names[a.zone] {
		return false
	}
	return c.excluded.Get([2]*traits{a, b}, func([2]*traits) bool { return c.table.Conflict(a.code, b.code) })
}

// admit takes candidates in order, up to limit unless that is 0. It passes
// over and counts those that conflict with one already taken.
func (c *Checker) admit(candidates []icd.Code, limit int) (admitted []icd.Code, conflicts int) {
	admitted = make([]icd.Code, 0, len(candidates))
	taken := make([]*traits, 0, len(candidates))
	for _, code := range candidates {
		if limit > 0 && len(admitted) == limit {
			break
		}
		own := c.traitsOf(code)
		if slices.ContainsFunc(taken, func(other *traits) bool { return c.conflict(own, other) }) {
			conflicts++
		} else {
			admitted, taken = append(admitted, code), append(taken, own)
		}
	}
	return admitted, conflicts
}
