package lexical

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
)

// A builder gathers the terms of an index.
type builder struct {
	parser
	ix    *Index
	terms []term
	store []concept // backs the terms' words
	heads map[concept]head
}

// A head is the shortest term that holds the name of a condition. The name alone defaults to its code.
type head struct {
	term
	length int
	// spread counts how often the name turns up in another category. One that is everywhere has no default.
	spread int
	last   icd.Code
}

func (b *builder) add(code icd.Code, text string, from source) {
	if !b.ix.options.Kind.Includes(code) || !code.WellFormed() {
		return
	}
	published := from > fromKnowledge
	wordings := b.parse(text, from == fromTitle || from == fromInclusion)
	for _, w := range wordings {
		b.keep(term{wording: w, code: code, source: from})
	}
	if len(wordings) == 0 {
		return
	}
	last := b.terms[len(b.terms)-1]
	for _, t := range b.kept {
		if len(last.words) == 1 {
			b.ix.names[t.form] = true
			b.addRoots(t, last)
		} else if t.role&roleCondition != 0 && published && code.Kind() == icd.Diagnosis {
			b.offerHead(t, last)
		}
	}
	if published {
		for _, w := range b.relax() {
			b.keep(term{wording: w, code: code, source: from})
		}
	}
}

func (b *builder) keep(t term) {
	if cap(b.store)-len(b.store) < len(t.words) {
		b.store = make([]concept, 0, 1<<16)
	}
	b.store = append(b.store, t.words...)
	t.words = b.store[len(b.store)-len(t.words):]
	b.terms = append(b.terms, t)
}

// addRoots lets a Greek compound be met in plain words: glossodynia as "tongue pain".
func (b *builder) addRoots(name token, t term) {
	if name.role&roleCondition != 0 && len(name.implied) == 2 && !strings.HasSuffix(name.form, "oma") {
		t.words, t.shape, t.source = name.implied, t.shape|shapeRelaxed, max(t.source, fromTitle)
		b.keep(t)
	}
}

func (b *builder) offerHead(name token, t term) {
	known, ok := b.heads[name.own[0]]
	if family := t.code.Family(); family != known.last {
		known.spread, known.last = known.spread+1, family
	}
	if !ok || cmp.Or(cmp.Compare(len(t.words), known.length), comparePrecedence(&t, &known.term)) < 0 {
		known.term, known.length = t, len(t.words)
		known.words, b.ix.names[name.form] = name.own[:1], true
	}
	b.heads[name.own[0]] = known
}

// titles leaves out the codes that differ from their parent only by encounter
// or, in ICD-10-PCS, by approach and device: descending finds those.
func titles(table *icd.Table, kind icd.Kind) []icd.Term {
	var titles []icd.Term
	prefix := ""
	for code := range table.All(kind) {
		if text := code.String(); isPCS(code) {
			if len(text) < 7 || text[:4] == prefix || !table.Billable(code) {
				continue
			}
			prefix = text[:4]
			code, _ = icd.Parse(icd.ICD10, icd.Procedure, prefix)
		} else if hasEncounter(code) || !current(table, code) {
			continue
		}
		titles = append(titles, icd.Term{Code: code, Source: "title", Text: table.Title(code)})
	}
	return titles
}

// currentTerms returns the terms whose codes table has in its year. A term of a later code goes to its nearest ancestor.
func currentTerms(table *icd.Table, terms []icd.Term) []icd.Term {
	kept := make([]icd.Term, 0, len(terms))
	var last, stands icd.Code
	var ok bool
	for _, t := range terms {
		if t.Code != last {
			last, stands, ok = t.Code, t.Code, current(table, t.Code)
			for later := !ok && table.State(last) == icd.Unknown; later && !ok; {
				stands, later = stands.Shorter()
				ok = later && table.Billable(stands)
			}
		}
		if t.Code = stands; ok {
			kept = append(kept, t)
		}
	}
	return kept
}

func isPCS(code icd.Code) bool { return code.Revision() == icd.ICD10 && code.Kind() == icd.Procedure }

// hasEncounter reports whether code has a seventh character.
func hasEncounter(code icd.Code) bool { return !isPCS(code) && len(code.String()) == 8 }

func current(table *icd.Table, code icd.Code) bool {
	state := table.State(code)
	return state == icd.Valid || state == icd.Incomplete
}

// neoplasmColumns reword the columns of the Table of Neoplasms.
var neoplasmColumns = strings.NewReplacer("Malignant Primary", "malignant", "Ca in situ", "in situ",
	"Unspecified Behavior", "unspecified", "Uncertain Behavior", "uncertain")

func (b *builder) addPublished(t icd.Term) {
	from := fromIndex
	switch t.Source {
	case "title":
		from = fromTitle
	case "inclusion", "includes":
		if from = fromInclusion; strings.Contains(t.Text, " code") || strings.Contains(t.Text, "classifiable") {
			return // an instruction to coders
		}
	case "index_see", "external_index_see", "index_also", "index_manifestation":
		from = fromReference
	case "neoplasm":
		t.Text = neoplasmColumns.Replace(t.Text)
		if site, ok := strings.CutSuffix(t.Text, "Malignant Secondary"); ok {
			_, site, _ = strings.Cut(site, " > ")
			t.Text = site + "metastasis"
		}
	case "drug":
		// Of a drug's six columns, only poisoning has wording that notes use; intent is accidental by default.
		drug, ok := strings.CutSuffix(t.Text, " Accidental (unintentional)")
		if !ok {
			if drug, ok = strings.CutSuffix(t.Text, " Accidental"); !ok {
				return
			}
		}
		t.Text = drug
	}
	b.add(t.Code, t.Text, from)
}

// finish orders each term's words by rarity, and builds the tree.
func (b *builder) finish() {
	ix := b.ix
	for _, h := range b.heads {
		const widest = 12
		if h.shape |= shapeHead; h.spread <= widest {
			b.keep(h.term)
		}
	}
	counts := make([]int32, len(ix.concepts))
	for _, t := range b.terms {
		for _, word := range t.words {
			counts[word]++
		}
	}
	ix.rarity = make([]float32, len(counts))
	for word, n := range counts {
		ix.rarity[word] = float32(math.Log(float64(len(b.terms)+1) / float64(n+1)))
	}
	ends := make([]int32, len(counts)+1)
	for _, t := range b.terms {
		slices.SortFunc(t.words, func(x, y concept) int { return cmp.Or(cmp.Compare(counts[x], counts[y]), cmp.Compare(x, y)) })
		ends[t.words[0]+1]++
	}
	for word := range counts {
		ends[word+1] += ends[word]
	}
	order := make([]*term, len(b.terms))
	for i := range b.terms {
		first := b.terms[i].words[0]
		order[ends[first]] = &b.terms[i]
		ends[first]++
	}
	ix.roots, ix.nodes = make([]int32, len(counts)), make([]node, 1, 2*len(order)+1)
	ix.edges = make([]concept, 1, cap(ix.nodes))
	ix.terms = make([]term, 0, len(order))
	start := int32(0)
	for word := range counts {
		if group := order[start:ends[word]]; len(group) > 0 {
			slices.SortFunc(group, func(x, y *term) int {
				if c := slices.Compare(x.words, y.words); c != 0 {
					return c
				}
				return comparePrecedence(x, y)
			})
			ix.roots[word] = int32(len(ix.nodes))
			ix.nodes, ix.edges = append(ix.nodes, node{}), append(ix.edges, concept(word))
			b.fill(ix.roots[word], group, 1)
		}
		start = ends[word]
	}
}

// comparePrecedence orders the terms of the same words, the likeliest meaning first.
func comparePrecedence(x, y *term) int {
	rank := func(t *term) int {
		if t.source <= fromKnowledge {
			return int(t.source)
		}
		r := int(t.source)
		if t.shape&(shapeOther|shapeUnspecified) == shapeOther {
			r += 4
		}
		if t.shape&(shapeHalf|shapeElsewhere) != 0 {
			r += 6
		}
		if t.shape&shapeRelaxed != 0 {
			r += 10
		}
		if t.shape&shapeHead != 0 {
			r += 30
		}
		return r
	}
	return cmp.Or(cmp.Compare(x.code.Kind(), y.code.Kind()), cmp.Compare(rank(x), rank(y)),
		-cmp.Compare(x.shape&shapeUnspecified, y.shape&shapeUnspecified),
		cmp.Compare(x.shape&shapeWithout, y.shape&shapeWithout),
		cmp.Compare(len(x.code.String()), len(y.code.String())), icd.Compare(x.code, y.code), cmp.Compare(x.shape, y.shape))
}

// fill gives a node its terms and children. The sorted terms of group share depth words.
func (b *builder) fill(at int32, group []*term, depth int) {
	ix := b.ix
	ix.nodes[at].firstTerm = int32(len(ix.terms))
	for ; len(group) > 0 && len(group[0].words) == depth; group = group[1:] {
		t := group[0]
		if ix.nodes[at].termCount > 0 {
			best := &ix.terms[len(ix.terms)-1]
			if best.code.Kind() == t.code.Kind() && (t.source != fromUser || t.code == best.code) {
				if best.code.Family() != t.code.Family() && best.source > fromKnowledge && best.rivals < 9 {
					best.rivals++
				}
				continue
			}
		}
		ix.terms = append(ix.terms, *t)
		ix.nodes[at].termCount++
	}
	first := int32(len(ix.nodes))
	for i, t := range group {
		if i == 0 || t.words[depth] != group[i-1].words[depth] {
			ix.nodes, ix.edges = append(ix.nodes, node{}), append(ix.edges, t.words[depth])
		}
	}
	ix.nodes[at].firstChild, ix.nodes[at].childCount = first, int32(len(ix.nodes))-first
	for child := first; len(group) > 0; child++ {
		n := 1
		for n < len(group) && group[n].words[depth] == group[0].words[depth] {
			n++
		}
		b.fill(child, group[:n], depth+1)
		group = group[n:]
	}
}
