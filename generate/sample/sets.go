package sample

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/seeded"
)

// A labelSet is a record, and how many of its source's labels Excludes1 or sex removed.
type labelSet struct {
	corpus.Record
	conflicts int
}

// makeSets lets the targets take turns, so that a capped or interrupted job covers them evenly.
func (d *drawing) makeSets(targets []icd.Code) ([]corpus.Record, error) {
	d.isTarget = map[icd.Code]bool{}
	for _, target := range targets {
		d.isTarget[target] = true
	}
	plans := d.plans(targets)
	wanted := 0
	for _, p := range plans {
		wanted += p.wanted
	}
	if wanted == 0 {
		return nil, fmt.Errorf("every target already has %d training records or more; raise --min-count", d.MinCount)
	}
	if d.MaxSets > 0 {
		wanted = min(wanted, d.MaxSets)
	}
	if wanted > MaxSets {
		return nil, fmt.Errorf("that would make up to %d label sets, and the limit is %d; lower --min-count or set --max-sets", wanted, MaxSets)
	}

	sets := make([]corpus.Record, 0, wanted)
	made := map[string]bool{}
	waiting := slices.Clone(plans)
	for turn := 0; len(waiting) > 0 && len(sets) < wanted; turn++ {
		waiting = slices.DeleteFunc(waiting, func(p *plan) bool { return turn >= p.wanted })
		for _, p := range waiting {
			if set := d.nextSet(p, turn); !made[set.ID] && len(sets) < wanted {
				made[set.ID] = true
				sets = append(sets, set.Record)
				d.report.Conflicts += set.conflicts
			}
		}
	}
	d.describe(plans, sets)
	return sets, nil
}

// nextSet returns the set of p's given turn. It must be called for each turn in order.
func (d *drawing) nextSet(p *plan, turn int) labelSet {
	if p.method == Companions {
		set := d.companionSet(p.target, turn)
		set.Repeat = p.repeats(set.Codes)
		return set
	}
	from, round := p.sources[turn%len(p.sources)], turn/len(p.sources)
	set := d.derive(p, from, round, round > 0)
	// Equal labels from another record would give the same note again, so they are a repeat too.
	if round == 0 && p.repeats(set.Codes) {
		set = d.derive(p, from, round, true)
	}
	return set
}

// repeats reports whether it was called with the same codes before, in any order.
func (p *plan) repeats(codes []icd.Code) bool {
	texts := corpus.Texts(codes)
	slices.Sort(texts)
	key := strings.Join(texts, " ")
	seen := p.firsts[key]
	p.firsts[key] = true
	return seen
}

// derive makes a set for p's target from a seed record.
func (d *drawing) derive(p *plan, from source, round int, repeat bool) labelSet {
	labels := d.census.codesOf(from.seedRecord)
	labels[slices.Index(labels, from.replaced)] = p.target
	labels = slices.DeleteFunc(labels, func(code icd.Code) bool { return !d.titled(code) })
	suffix := "-" + from.id + "-" + strconv.Itoa(round)

	var set labelSet
	if p.method == Copy {
		set = d.thin(string(Copy)+suffix, labels, icd.Code{}, repeat)
	}
	// All targets of a record share one copy, unless a cap or a conflict keeps one out of it.
	if !slices.Contains(set.Codes, p.target) {
		prefix := string(Swap)
		if p.method == Copy {
			prefix = partialCopy
		}
		set = d.thin(prefix+"-"+p.target.String()+suffix, labels, p.target, repeat)
	}
	set.Source, set.Public = from.id, from.public
	return set
}

// thin makes the set called id from labels, less those that drop-out, a conflict
// or the cap removes. Targets are the last to go, and lead, if given, stays.
func (d *drawing) thin(id string, labels []icd.Code, lead icd.Code, repeat bool) labelSet {
	// The draws ignore which labels are targets, so that a new target changes only the sets that had lost it.
	random := seeded.Rand(d.seed, "thin", id)
	order := slices.SortedFunc(slices.Values(labels), icd.Compare)
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	if repeat && d.MaxDropped > 0 {
		// At most half go, so that a short record keeps its context.
		kept := len(order) - random.IntN(min(d.MaxDropped, len(order)/2)+1)
		order = append(order[:kept], slices.DeleteFunc(order[kept:], func(code icd.Code) bool { return !d.isTarget[code] })...)
	}
	order = sortedBy(order, func(code icd.Code) int {
		switch {
		case code == lead:
			return 0
		case d.isTarget[code]:
			return 1
		}
		return 2
	})
	admitted, conflicts := capped(order, d.MaxLabels), 0
	if d.Preset != Falis {
		admitted, conflicts = d.checker.admit(order, d.MaxLabels)
	}
	set := labelSet{corpus.Record{ID: id, Repeat: repeat}, conflicts}
	set.Codes = make([]icd.Code, 0, len(admitted))
	for _, code := range labels { // in the source's order, which often ranks them
		if slices.Contains(admitted, code) {
			set.Codes = append(set.Codes, code)
			if d.isTarget[code] {
				set.Targets = append(set.Targets, code)
			}
		}
	}
	return set
}

// describe fills in the report's targets, families and totals.
func (d *drawing) describe(plans []*plan, sets []corpus.Record) {
	held := map[icd.Code]int{}
	for _, set := range sets {
		for _, target := range set.Targets {
			held[target]++
		}
		if set.Repeat {
			d.report.Repeats++
		}
	}
	d.report.Sets = len(sets)
	slices.SortFunc(plans, func(a, b *plan) int { return icd.Compare(a.target, b.target) })
	familyAt := map[icd.Code]int{}
	for _, p := range plans {
		count, family := d.census.Count(p.target), p.target.Family()
		d.report.Targets = append(d.report.Targets, Target{
			Code: p.target, Title: d.table.Title(p.target), Count: count, Band: d.band(count),
			Sets: held[p.target], Method: p.method, Seeds: len(p.sources), Short: max(p.wanted-held[p.target], 0),
		})
		if _, listed := familyAt[family]; !listed {
			familyAt[family] = len(d.report.Families)
			d.report.Families = append(d.report.Families, Family{Code: family, Title: d.table.Title(family)})
		}
		d.report.Families[familyAt[family]].Targets++
	}
}
