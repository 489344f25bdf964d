package metrics

import (
	"cmp"
	"slices"
)

// A rankWorker places rows, with counts and buffers of its own.
type rankWorker struct {
	*rankPass
	placement
	widened []float64
	// The present record's gold codes, from the worst ranked to the best.
	gold   []goldScore
	keys   []uint64
	ladder ladder
	scores []int64 // by place on ladder
	// tiedAhead counts, for each gold code, the codes of equal score that sort before it.
	tiedAhead []int
	firstGold []int // by rung: its first entry in gold
	// overall holds, by id, a gold code's rank in the whole scope.
	overall []int
}

func (p *rankPass) newWorker() *rankWorker {
	w := &rankWorker{rankPass: p, overall: make([]int, len(p.codes))}
	w.byLabel = make([]int64, 2*len(p.rungs))
	for _, s := range p.scopes {
		w.pooled = append(w.pooled, make([]int64, s.pooled.places()))
	}
	return w
}

func (w *rankWorker) place(r row) {
	if r.narrow != nil {
		w.widened = slices.Grow(w.widened[:0], len(r.narrow))[:len(r.narrow)]
		for i, score := range r.narrow {
			w.widened[i] = float64(score)
		}
		r.scores = w.widened
	}
	rungs, first, byLabel := w.rungs, w.firstRung, w.byLabel
	for i, id := range r.ids {
		if key, from := keyOf(r.scores[i]), first[id]; key < rungs[from] { // as most are
			byLabel[2*from]++
		} else {
			byLabel[placeAmong(rungs, from, first[id+1], key)]++
		}
	}
	for scope, s := range w.scopes {
		w.sortGold(r.record, s)
		w.placeInScope(r, s, w.pooled[scope])
		if scope == 0 || len(w.gold) > 0 {
			s.terms[r.record] = w.terms(s, scope == 0)
		}
	}
}

func (w *rankWorker) sortGold(record int, s *rankScope) {
	w.gold = w.appendGold(w.gold[:0], record, s.mask)
	slices.SortFunc(w.gold, func(a, b goldScore) int {
		return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(w.order[b.id], w.order[a.id]))
	})
	w.keys = w.keys[:0]
	for _, g := range w.gold {
		w.keys = append(w.keys, keyOf(g.score))
	}
	w.ladder.fill(w.keys)
	w.firstGold = append(w.firstGold[:0], 0)
	for rung, count := range w.ladder.gold {
		w.firstGold = append(w.firstGold, w.firstGold[rung]+int(count))
	}
	w.scores = append(w.scores[:0], make([]int64, w.ladder.places())...)
	w.tiedAhead = append(w.tiedAhead[:0], make([]int, len(w.gold))...)
}

func (w *rankWorker) placeInScope(r row, s *rankScope, pooled []int64) {
	rungs := w.ladder.rungs
	for i, id := range r.ids {
		if !s.mask[id] {
			continue
		}
		key := keyOf(r.scores[i])
		pooled[s.pooled.place(key)]++
		if key < rungs[0] {
			continue
		}
		place := placeAmong(rungs, 0, int32(len(rungs)), key)
		w.scores[place]++
		if place%2 == 1 {
			for g := w.firstGold[place/2]; g < w.firstGold[place/2+1] && w.order[id] < w.order[w.gold[g].id]; g++ {
				w.tiedAhead[g]++
			}
		}
	}
}

// terms returns the record's values of s.names. Average precision treats tied
// codes as one step, as scikit-learn does. For the top k, ties go by sort order,
// and an unscored code is never among them.
func (w *rankWorker) terms(s *rankScope, whole bool) []float64 {
	const never = 1 << 30
	gold := len(w.gold)
	ranks := make([]int, gold)
	precisions, above := 0.0, 0
	for rung := len(w.ladder.gold) - 1; rung >= 0; rung-- {
		above += int(w.scores[2*rung+2])
		reached := above + int(w.scores[2*rung+1])
		for g := w.firstGold[rung]; g < w.firstGold[rung+1]; g++ {
			if ranks[g] = above + w.tiedAhead[g] + 1; w.gold[g].score == unscored {
				ranks[g], reached = never, s.size
			}
			precisions += ratio(gold-w.firstGold[rung], reached)
			if whole {
				w.overall[w.gold[g].id] = ranks[g]
			}
		}
		above = reached
	}
	terms := append(make([]float64, 0, len(s.names)), ratio(precisions, gold))
	for _, k := range w.ks {
		var hits, rHits, overallHits int
		for g, rank := range ranks {
			hits += within(rank, min(k, never-1))
			rHits += within(rank, min(k, gold))
			overallHits += within(w.overall[w.gold[g].id], min(k, never-1))
		}
		if terms = append(terms, ratio(hits, k), ratio(hits, gold), ratio(rHits, min(k, gold))); !whole {
			terms = append(terms, ratio(overallHits, gold))
		}
	}
	return terms
}

func within(rank, k int) int {
	if rank <= k {
		return 1
	}
	return 0
}
