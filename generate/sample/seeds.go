package sample

import (
	"cmp"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/seeded"
)

// A plan holds the records that one target's sets derive from, in the order of use.
type plan struct {
	target  icd.Code
	lead    *label // the target
	method  Method
	sources []source
	// companions holds, under that method, the conditions that may join the target.
	companions *pool
	// wanted is the number of sets that raises the target to the minimum count.
	wanted int
	// firsts holds the labels of the target's sets that are no repeats.
	firsts map[string]bool
}

type source struct {
	*seedRecord
	// replaced is the tally of the sibling that gives way to the target or, under Copy, of the target.
	replaced int32
}

// plans finds each target's seed records, in one pass over the corpus.
func (d *drawing) plans(targets []icd.Code) []*plan {
	families := map[icd.Code][]int32{}
	for _, target := range targets {
		families[target.Family()] = nil
	}
	needed := make([]bool, len(d.census.tallies))
	for at, t := range d.census.tallies {
		if members, ok := families[t.code.Family()]; ok {
			needed[at], families[t.code.Family()] = true, append(members, int32(at))
		}
	}
	carriers := make([][]*seedRecord, len(needed))
	for i := range d.census.seeds {
		for _, at := range d.census.seeds[i].labels {
			if needed[at] {
				carriers[at] = append(carriers[at], &d.census.seeds[i])
			}
		}
	}
	// One order for all targets, so that those on the same records share their sets.
	ordered := make([]bool, len(needed))
	carriersOf := func(at int32) []*seedRecord {
		if !ordered[at] {
			ordered[at] = true
			carriers[at] = sortedBy(carriers[at], func(s *seedRecord) uint64 { return seeded.Hash(d.seed, "source", s.id) })
		}
		return carriers[at]
	}

	plans := make([]*plan, len(targets))
	for i, target := range targets {
		p := &plan{target: target, lead: d.label(target), wanted: max(d.MinCount-d.census.Count(target), 0), firsts: map[string]bool{}}
		plans[i] = p
		if p.wanted == 0 {
			continue
		}
		donors := families[target.Family()]
		p.method = Swap
		if at, known := d.census.index[target]; known && len(carriers[at]) > 0 {
			p.method, donors = Copy, []int32{at}
		}
		d.addSources(p, donors, carriersOf)
		if len(p.sources) == 0 {
			p.method, p.companions = Companions, d.companionsOf(target)
		}
	}
	return plans
}

// addSources gives p as many of the donor codes' records as it can use, those of the likest code first.
func (d *drawing) addSources(p *plan, donors []int32, carriersOf func(int32) []*seedRecord) {
	code := func(at int32) icd.Code { return d.census.tallies[at].code }
	donors = sortedBy(donors, func(at int32) uint64 { return seeded.Hash(d.seed, "sibling", p.target.String(), code(at).String()) })
	slices.SortStableFunc(donors, func(a, b int32) int { return CompareSiblings(d.table, p.target, code(a), code(b)) })
	taken := map[*seedRecord]bool{}
	for _, at := range donors {
		for _, record := range carriersOf(at) {
			if len(p.sources) == p.wanted {
				return
			}
			if !taken[record] {
				taken[record] = true
				p.sources = append(p.sources, source{record, at})
			}
		}
	}
}

// CompareSiblings orders the codes that target could replace: an "unspecified"
// one first, and then the nearer in the hierarchy.
func CompareSiblings(table *icd.Table, target, a, b icd.Code) int {
	specific := func(code icd.Code) int {
		if Unspecified(table, code) {
			return 0
		}
		return 1
	}
	return cmp.Or(specific(a)-specific(b), SharedPrefix(target, b)-SharedPrefix(target, a))
}

// SharedPrefix returns how many characters two codes start with alike, the dot included.
func SharedPrefix(a, b icd.Code) (length int) {
	x, y := a.String(), b.String()
	for length < min(len(x), len(y)) && x[length] == y[length] {
		length++
	}
	return length
}

// Unspecified reports whether code's title leaves something unspecified.
func Unspecified(table *icd.Table, code icd.Code) bool {
	title := table.Title(code)
	return strings.Contains(strings.ToLower(title), "unspecified") || strings.HasSuffix(title, " NOS")
}
