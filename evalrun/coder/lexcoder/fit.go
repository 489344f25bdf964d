package lexcoder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

const (
	// folds: the trees learn from counts that leave out the note at hand, as they will when coding.
	folds = 10
	// studiedBytes of notes are held to learn phrases and trees from. Later notes only add to the counts.
	studiedBytes = 16 << 20
)

// A lesson is a training note as the rules read it.
type lesson struct {
	gold       []icd.Code
	candidates []candidate
	phrases    []occurrence
	// texts and ids follow phrases: texts until a phrasebook numbers them, and ids until they are mined.
	texts []string
	ids   []int32
	size  int
}

// An occurrence is the first place of a phrase in a note.
type occurrence struct {
	key key
	site
}

// missed reports whether the rules found no likely mention of code.
func (l *lesson) missed(code icd.Code) bool {
	for i := range l.candidates {
		if k := &l.candidates[i]; k.code == code {
			return !k.likely()
		}
	}
	return true
}

func (c *mentionCoder) study(note corpus.Record) *lesson {
	l := &lesson{gold: corpus.OfKind(note.Codes, c.kind), size: len(note.Text)}
	r, seen := newReading(), map[key]int{}
	c.read(r, note.Text, func(s *lexical.Sentence) {
		r.eachPhrase(s, func(k key, words []word) bool {
			if i, ok := seen[k]; ok {
				l.phrases[i].affirmed = l.phrases[i].affirmed || siteOf(words).affirmed
			} else {
				seen[k] = len(l.phrases)
				l.phrases, l.texts = append(l.phrases, occurrence{k, siteOf(words)}), append(l.texts, phraseText(words))
			}
			return true
		})
	})
	c.lineages.addAncestors(r)
	// Cloned, since thousands of lessons are held, and would each keep their spare room.
	l.candidates = slices.Clone(slices.DeleteFunc(r.candidates, func(k candidate) bool { return !k.found() }))
	l.phrases = slices.Clone(l.phrases)
	return l
}

// fit learns phrases, counts, trees and a threshold from the training split of s.Train.
func (c *mentionCoder) fit(ctx context.Context, s Setup) (*model, error) {
	m := &model{Format: modelFormat, Version: modelVersion, ICD: s.Table.Revision(), Kind: s.Kind, Table: s.Table.Name()}
	book := newPhrasebook(s.Table)
	var lessons []*lesson
	var tallies *foldTallies
	size, heldOut, labels := 0, 0, 0
	err := corpus.Map(ctx, runtime.GOMAXPROCS(0), s.Train, func(_ context.Context, note corpus.Record) (*lesson, error) {
		if note.Split.OrTrain() != corpus.Train {
			return nil, nil
		}
		return c.study(note), nil
	}, func(l *lesson) error {
		switch {
		case l == nil:
			heldOut++
		case l.size == 0:
		case size < studiedBytes:
			book.enter(l)
			if lessons, size, labels = append(lessons, l), size+l.size, labels+len(l.gold); size >= studiedBytes {
				tallies = book.mineFolds(lessons)
			}
		default:
			tallies.keepLinked(l)
			for _, t := range tallies.byFold {
				t.count(l)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if labels == 0 {
		return nil, errors.New("the corpus for --fit has no training record with both a text and a code of the kind asked for")
	}
	if heldOut > 0 {
		s.Notify(fmt.Sprintf("Fitting on the training split only; %d other records are left out.", heldOut))
	}
	if tallies == nil {
		tallies = book.mineFolds(lessons)
	}
	for _, t := range tallies.byFold {
		t.Codes = slices.SortedFunc(maps.Values(t.byCode), func(a, b *record) int { return icd.Compare(a.code, b.code) })
		t.prepare()
	}
	var examples []*example
	for i, l := range lessons {
		examples = tallies.byFold[i%folds].appendExamples(examples, l, c.lineages)
		lessons[i] = nil
	}
	m.statistics, m.Trees = *tallies.byFold[folds], boost(ctx, examples)
	m.Threshold = bestThreshold(examples, labels)
	return m, ctx.Err()
}

func (s *statistics) record(code icd.Code) *record {
	r := s.byCode[code]
	if r == nil {
		r = &record{Code: code.String(), Kind: code.Kind(), code: code}
		s.byCode[code] = r
	}
	return r
}

// count adds a note to s.
func (s *statistics) count(l *lesson) {
	s.Notes++
	for _, code := range l.gold {
		s.record(code).Gold++
	}
	for i := range l.candidates {
		k := &l.candidates[i]
		s.record(k.code).outcomes(k).add(slices.Contains(l.gold, k.code))
	}
	for _, p := range l.phrases {
		for _, link := range s.byKey[p.key] {
			right := slices.Contains(l.gold, link.of.code)
			if link.All.add(right); l.missed(link.of.code) {
				link.Alone.add(right)
			}
		}
	}
}

func (s *statistics) appendExamples(examples []*example, l *lesson, lineages *lineages) []*example {
	r := newReading()
	for _, k := range l.candidates {
		*r.candidate(k.code) = k
	}
	for _, p := range l.phrases {
		for _, link := range s.byKey[p.key] {
			r.addClue(link, p.site)
		}
	}
	s.describe(r.candidates, lineages, func(k *candidate, start float64, x *features) {
		examples = append(examples, &example{*x, start, slices.Contains(l.gold, k.code)})
	})
	return examples
}

// bestThreshold returns half the best micro-F1 that the examples allow. For
// probabilities that is the best threshold, and it varies less than the cut itself.
func bestThreshold(examples []*example, labels int) float64 {
	slices.SortFunc(examples, func(a, b *example) int { return cmp.Compare(b.logOdds, a.logOdds) })
	best, right := 0.0, 0.0
	for i := range examples {
		right += number(examples[i].right)
		best = max(best, 2*right/float64(i+1+labels))
	}
	const lowest = 0.1
	return rounded(max(best/2, lowest))
}
