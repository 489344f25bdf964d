package audit

import (
	"context"
	"runtime"
	"strings"

	"github.com/icdlab/icdlab/corpus"
)

// copiedWords is the shortest passage that counts as copied. Shorter ones are stock phrases.
const copiedWords = 12

// A Passage is a part of a note that a real note has word for word.
type Passage struct {
	Range corpus.Span `json:"range"`
	// From is the first real note that has the passage's opening.
	From string `json:"from"`
}

// Copies knows which passages of some notes also stand in real ones.
type Copies struct {
	// sourceOf maps each run of words in the notes to its real note in ids, counted from 1.
	sourceOf map[uint64]int32
	ids      []string
}

// FindCopies compares notes with the real ones. Its memory grows with the notes
// alone, so real may be a whole hospital's. Synthetic records of real are skipped.
func FindCopies(ctx context.Context, notes, real corpus.Records) (*Copies, error) {
	type hashed struct {
		id       string
		shingles []uint64
	}
	hash := func(_ context.Context, note corpus.Record) (hashed, error) {
		return hashed{note.ID, hashWords(note.Text).shingles(copiedWords)}, nil
	}
	c, workers := &Copies{sourceOf: map[uint64]int32{}}, runtime.GOMAXPROCS(0)
	err := corpus.Map(ctx, workers, notes, hash, func(note hashed) error {
		for _, shingle := range note.shingles {
			c.sourceOf[shingle] = 0
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = corpus.Map(ctx, workers, real, func(ctx context.Context, note corpus.Record) (hashed, error) {
		if note.Synthetic {
			return hashed{}, nil
		}
		return hash(ctx, note)
	}, func(note hashed) error {
		if len(note.shingles) > 0 {
			c.ids = append(c.ids, strings.Clone(note.id))
		}
		for _, shingle := range note.shingles {
			if source, wanted := c.sourceOf[shingle]; wanted && source == 0 {
				c.sourceOf[shingle] = int32(len(c.ids))
			}
		}
		return nil
	})
	return c, err
}

// Compared returns the number of real notes that were long enough to copy from.
func (c *Copies) Compared() int { return len(c.ids) }

func (c *Copies) in(w words) (passages []Passage) {
	for i, shingle := range w.shingles(copiedWords) {
		source := c.sourceOf[shingle]
		if source == 0 {
			continue
		}
		span := corpus.Span{Start: int(w.starts[i]), End: int(w.ends[i+copiedWords-1])}
		if last := len(passages) - 1; last >= 0 && span.Start < passages[last].Range.End {
			passages[last].Range.End = span.End
		} else {
			passages = append(passages, Passage{span, c.ids[source-1]})
		}
	}
	return passages
}
