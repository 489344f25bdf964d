package probe

import (
	"slices"
	"sync"

	"github.com/icdlab/icdlab/lexical"
)

// A term is the number of a stem. Numbers follow the order in which workers meet
// the stems, so no result may depend on them.
type term = int32

// A vocabulary numbers stems. It is safe for concurrent use.
type vocabulary struct {
	lock sync.RWMutex
	// byWord saves stemming a word twice.
	byWord, byStem map[string]term
	stems          []string
	// marks holds all-false *[]bool, by term.
	marks sync.Pool
}

func newVocabulary() *vocabulary {
	return &vocabulary{byWord: map[string]term{}, byStem: map[string]term{}, marks: sync.Pool{New: func() any { return new([]bool) }}}
}

// terms returns the distinct terms of text, in the order of their first use.
// A new stem gets a number if learn is set, and is left out otherwise.
func (v *vocabulary) terms(text string, learn bool) []term {
	type newWord struct {
		word, stem string
		at         int
	}
	found := make([]term, 0, len(text)/5)
	var newWords []newWord
	v.lock.RLock()
	for _, word := range lexical.Words(text) {
		t, known := v.byWord[string(word)]
		if !known {
			w := newWord{word: string(word), at: len(found)}
			w.stem = lexical.Stem(w.word)
			if learn {
				newWords = append(newWords, w)
			} else if t, known = v.byStem[w.stem]; !known {
				continue
			}
		}
		found = append(found, t)
	}
	size := len(v.stems)
	v.lock.RUnlock()

	if newWords != nil {
		v.lock.Lock()
		for _, w := range newWords {
			t, known := v.byStem[w.stem]
			if !known {
				t = term(len(v.stems))
				v.byStem[w.stem], v.stems = t, append(v.stems, w.stem)
			}
			v.byWord[w.word], found[w.at] = t, t
		}
		size = len(v.stems)
		v.lock.Unlock()
	}
	return v.distinct(found, size)
}

func (v *vocabulary) distinct(terms []term, size int) []term {
	seen := v.marks.Get().(*[]bool)
	defer v.marks.Put(seen)
	if len(*seen) < size {
		*seen = make([]bool, 2*size)
	}
	kept := terms[:0]
	for _, t := range terms {
		if !(*seen)[t] {
			(*seen)[t], kept = true, append(kept, t)
		}
	}
	for _, t := range kept {
		(*seen)[t] = false
	}
	return slices.Clone(kept)
}

// known returns the stems so far, by term.
func (v *vocabulary) known() []string {
	v.lock.RLock()
	defer v.lock.RUnlock()
	return v.stems
}
