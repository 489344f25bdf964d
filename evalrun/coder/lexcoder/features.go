package lexcoder

import (
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

const featureCount = len(lexical.Traits{}) + 41

type features [featureCount]float32

// An estimate is a first guess at a candidate, from the counts alone.
type estimate struct {
	*candidate
	history         *record
	byRules, byLink float64
	span            corpus.Span
}

func (e estimate) chance() float64 { return max(e.byRules, e.byLink) }

// describe calls visit with the features of each candidate that has evidence, and the log odds that the trees correct.
func (s *statistics) describe(candidates []candidate, lineages *lineages, visit func(*candidate, float64, *features)) {
	var none record
	var estimates, strong []estimate
	for i := range candidates {
		k := &candidates[i]
		if !k.found() && k.learned.best == nil {
			continue
		}
		e := estimate{candidate: k, history: s.byCode[k.code], span: corpus.Span(k.best.Span)}
		if e.history == nil {
			e.history = &none
		}
		if k.shortened == innerNode && e.history.Gold == 0 {
			k.evidence = nil
			continue
		}
		if k.found() {
			e.byRules = e.history.outcomes(k).precision(k.prior())
		}
		if k.mentions == 0 && k.denials > 0 {
			e.span = corpus.Span(k.denied.Span)
		}
		if k.learned.best != nil {
			if e.byLink = k.learned.best.All.precision(linkPrior); e.byLink > e.byRules {
				e.span = k.learned.span
			}
		}
		if estimates = append(estimates, e); e.chance() > 0.25 && len(strong) < mostRivals {
			strong = append(strong, e)
		}
	}
	var x features
	for _, e := range estimates {
		// A rival claims the same words; kin share the category.
		var rival, kin, chapter float64
		for _, other := range strong {
			if other.candidate == e.candidate || other.code.Kind() != e.code.Kind() {
				continue
			}
			if other.span.Start < e.span.End && e.span.Start < other.span.End {
				rival = max(rival, other.chance())
			}
			if other.code.String()[0] == e.code.String()[0] {
				chapter += other.chance()
			}
			if other.code.Family() == e.code.Family() {
				kin = max(kin, other.chance())
			}
		}
		family, l := s.byFamily[e.code.Family()], e.learned.best
		if family == nil {
			family = &none
		}
		if l == nil {
			l = &link{}
		}
		lineage := lineages.of(e.code)
		own := e.history.outcomes(e.candidate)
		perNote := func(n int) float64 { return float64(n) / float64(max(s.Notes, 1)) }
		for i, value := range [...]float64{
			e.best.Score, e.score, float64(e.mentions), float64(e.denials), number(e.listed), number(e.superseded), number(e.excluded),
			e.byRules, float64(own.Seen), own.precision(0.3), perNote(e.history.Gold), perNote(family.Gold), family.Likely.precision(0.5),
			perNote(e.history.Gold - e.history.Likely.Right),
			e.byLink, float64(l.All.Right), l.Alone.precision(linkPrior), float64(l.Alone.Right), float64(l.Titled),
			float64(strings.Count(l.Phrase, stemSeparator)), float64(len(e.learned.links)),
			rival, rival - e.chance(), kin, kin - e.chance(), float64(len(strong)), number(e.code.Kind() == icd.Procedure), e.chance(),
			number(e.echo), e.denied.Score, float64(e.denied.Context), number(e.learned.affirmed), float64(e.shortened),
			float64(lineage.firstYear), float64(lineage.lastYear), number(lineage.split()), e.history.Likely.precision(0.3),
			chapter, float64(e.span.Start), float64(e.span.End - e.span.Start), e.learned.combined(),
		} {
			x[i] = float32(value)
		}
		copy(x[featureCount-len(e.best.Traits):], e.best.Traits[:])
		visit(e.candidate, logit(max(e.byRules, e.byLink/2)), &x)
	}
}
