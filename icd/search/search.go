// Package search ranks codes against a phrase, by their titles and terms.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/icdlab/icdlab/icd"
)

// An Index finds the codes of one table. It builds each kind's index at the
// first search of that kind, and is safe for concurrent use.
type Index struct {
	kinds map[icd.Kind]func() (*postings, error)
	// buildBoth builds the two kinds side by side.
	buildBoth func()
}

// A Hit is a code that exists in the table's year. It may be a header or a PCS
// prefix; [icd.Table.Leaves] lists its billable codes.
type Hit struct {
	Code icd.Code `json:"code"`
	// Score is near 1 when the query and a wording have the same words.
	Score float64 `json:"score"`
	// Matched is the title or term that fits best.
	Matched string `json:"matched"`
}

// New returns an index of table.
func New(table *icd.Table) *Index {
	index := &Index{kinds: map[icd.Kind]func() (*postings, error){}}
	for _, kind := range []icd.Kind{icd.Diagnosis, icd.Procedure} {
		index.kinds[kind] = sync.OnceValues(func() (*postings, error) { return build(table, kind) })
	}
	index.buildBoth = sync.OnceFunc(func() {
		var builds sync.WaitGroup
		for _, load := range index.kinds {
			builds.Go(func() { load() }) // Search gets the error
		}
		builds.Wait()
	})
	return index
}

// Search returns up to n codes, best first. Words are stemmed and rare ones
// weigh more. It fails only if the table's terms can't be read.
func (x *Index) Search(query string, kind icd.Kind, n int) ([]Hit, error) {
	var stems []string
	for word := range strings.FieldsFuncSeq(query, endsWord) {
		if stem := stem(word); stem != "" {
			stems = append(stems, stem)
		}
	}
	slices.Sort(stems)
	stems = slices.Compact(stems)
	hits := []Hit{}
	if n <= 0 {
		return hits, nil
	}
	if kind == icd.AnyKind {
		x.buildBoth()
	}
	for indexed, load := range x.kinds {
		if kind == icd.AnyKind || kind == indexed {
			p, err := load()
			if err != nil {
				return nil, err
			}
			hits = append(hits, p.search(stems, n)...)
		}
	}
	slices.SortFunc(hits, better)
	return hits[:min(n, len(hits))], nil
}

func better(a, b Hit) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return icd.Compare(a.Code, b.Code)
}

// A wording is a title or a term.
type wording struct {
	code icd.Code
	text string
	// weight sums that of its words; prior ranks equal matches.
	weight, prior float32
}

type postings struct {
	wordings []wording
	ids      map[string]int // of stems
	lists    [][]int32      // the wordings that have each stem
	weights  []float32
	scratch  sync.Pool // of *tally
}

// A tally holds, for one search, the weight that each wording shares with the query.
type tally struct {
	shared  []float32
	touched []int32
}

// usualCodes is about the size of an ICD-10 tree.
const usualCodes = 100_000

func build(table *icd.Table, kind icd.Kind) (*postings, error) {
	terms, err := table.Terms(kind)
	if err != nil {
		return nil, err
	}
	p := &postings{ids: map[string]int{}, wordings: make([]wording, 0, len(terms)+usualCodes)}
	words := splitter{postings: p, wordIDs: map[string]int{}}
	add := func(code icd.Code, text string, prior float32) {
		switch state := table.State(code); {
		case !code.WellFormed() || state == icd.Unknown || state == icd.Retired:
			return
		case state == icd.Incomplete:
			prior *= 0.97
		}
		if text == "" {
			text = table.Title(code)
		}
		at := int32(len(p.wordings))
		p.wordings = append(p.wordings, wording{code: code, text: text, prior: prior})
		for _, word := range words.split(text) {
			if list := p.lists[word.id]; len(list) == 0 || list[len(list)-1] != at {
				p.lists[word.id] = append(list, at)
			}
		}
	}
	for code := range table.All(kind) {
		add(code, "", 1)
	}
	for _, term := range terms {
		// An Includes note names a part of a heading, and a manifestation is an entry's second code.
		if term.Source == "includes" || term.Source == "index_manifestation" {
			add(term.Code, term.Text, 0.9)
		} else {
			add(term.Code, term.Text, 0.99)
		}
	}
	for _, list := range p.lists {
		weight := p.weigh(len(list))
		p.weights = append(p.weights, weight)
		for _, at := range list {
			p.wordings[at].weight += weight
		}
	}
	p.scratch.New = func() any { return &tally{shared: make([]float32, len(p.wordings))} }
	return p, nil
}

func (p *postings) id(stem string) int {
	id, known := p.ids[stem]
	if !known {
		id = len(p.lists)
		p.ids[stem], p.lists = id, append(p.lists, nil)
	}
	return id
}

// weigh returns the weight of a word that count wordings have.
func (p *postings) weigh(count int) float32 {
	return float32(math.Log1p(float64(len(p.wordings)) / float64(count)))
}

// search scores a wording by the share of the query that it covers and, less
// so, by the share of itself that the query covers.
func (p *postings) search(stems []string, n int) []Hit {
	scratch := p.scratch.Get().(*tally)
	defer p.scratch.Put(scratch)
	shared, touched := scratch.shared, scratch.touched[:0]
	var whole float32
	for _, stem := range stems {
		id, known := p.ids[stem]
		if !known {
			whole += p.weigh(1)
			continue
		}
		whole += p.weights[id]
		for _, at := range p.lists[id] {
			if shared[at] == 0 {
				touched = append(touched, at)
			}
			shared[at] += p.weights[id]
		}
	}
	scratch.touched = touched
	best := ranking{n: n}
	for _, at := range touched {
		covered := shared[at]
		shared[at] = 0
		// No score is above its share of the query, and most wordings have just one common word.
		if float64(covered/whole)+1e-3 < best.least {
			continue
		}
		w := &p.wordings[at]
		score := float64(w.prior*covered/whole) * math.Sqrt(math.Sqrt(float64(covered/w.weight)))
		// Rounding keeps the order the same on processors that round differently.
		best.add(Hit{w.code, math.Round(score*1e4) / 1e4, w.text})
	}
	best.trim()
	return best.hits
}

// A ranking gathers the n best hits, with each code once.
type ranking struct {
	n    int
	hits []Hit
	// least is the score of the nth best so far.
	least float64
}

func (r *ranking) add(hit Hit) {
	if hit.Score < r.least {
		return
	}
	if r.hits = append(r.hits, hit); len(r.hits)/2 > r.n {
		r.trim()
	}
}

// trim sorts the hits and keeps the best. Of a code's equal hits, the first stays.
func (r *ranking) trim() {
	slices.SortStableFunc(r.hits, better)
	seen := make(map[icd.Code]bool, len(r.hits))
	r.hits = slices.DeleteFunc(r.hits, func(hit Hit) bool {
		repeat := seen[hit.Code]
		seen[hit.Code] = true
		return repeat
	})
	if len(r.hits) >= r.n {
		r.hits, r.least = r.hits[:r.n], r.hits[r.n-1].Score
	}
}
