package sample

import "github.com/icdlab/icdlab/icd"

// A label is all that making a set needs to know of a code.
type label struct {
	*traits
	titled, valid, target bool
}

func (d *drawing) label(code icd.Code) *label {
	return &label{d.checker.traitsOf(code), d.table.Title(code) != "", d.table.State(code) == icd.Valid, d.isTarget[code]}
}

// A pool holds the labels that many sets are drawn from: those of a seed record, or a target's companions.
type pool struct {
	labels []*label
	// rivals lists, by place, the places of the labels that conflict with it. It is nil until it is needed.
	rivals map[int][]int
}

// A placed label knows where it stands in its pool.
type placed struct {
	*label
	at int
}

func (d *drawing) poolOf(record *seedRecord) *pool {
	if d.pools[record] == nil {
		labels := make([]*label, len(record.labels))
		for at, tally := range record.labels {
			if d.byTally[tally] == nil {
				d.byTally[tally] = d.label(d.census.tallies[tally].code)
			}
			labels[at] = d.byTally[tally]
		}
		d.pools[record] = &pool{labels: labels}
	}
	return d.pools[record]
}

func (p *pool) findRivals(checker *Checker) {
	p.rivals = map[int][]int{}
	for i, a := range p.labels {
		for j, b := range p.labels[:i] {
			if checker.conflict(a.traits, b.traits) {
				p.rivals[i], p.rivals[j] = append(p.rivals[i], j), append(p.rivals[j], i)
			}
		}
	}
}

// admit takes candidates in order, up to limit unless that is 0. It passes over and counts those that
// conflict with one already taken. If there is a lead, it is the first and need not be of the pool.
// It overwrites candidates.
func (p *pool) admit(checker *Checker, candidates []placed, lead *label, limit int) (admitted []placed, conflicts int) {
	if p.rivals == nil {
		p.findRivals(checker)
	}
	admitted = candidates[:0]
	barred := make([]bool, len(p.labels))
	for _, l := range candidates {
		switch {
		case limit > 0 && len(admitted) == limit:
			return admitted, conflicts
		case l.label == lead:
			admitted = append(admitted, l)
		case barred[l.at] || lead != nil && checker.conflict(l.traits, lead.traits):
			conflicts++
		default:
			admitted = append(admitted, l)
			for _, rival := range p.rivals[l.at] {
				barred[rival] = true
			}
		}
	}
	return admitted, conflicts
}
