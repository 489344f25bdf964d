package generate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/stage"
)

// A Summary says what became of the label sets.
type Summary struct {
	stage.Tally
	Accepted int `json:"accepted"`
	SetAside int `json:"set_aside"`
	// Untitled lists the labels that were left out because the table has no title for them.
	Untitled []string `json:"untitled,omitempty"`
}

// Run writes a note for each set. In input order, it hands those fit for
// training to accept, and the others, each with its reason, to setAside.
func (g *Generator) Run(ctx context.Context, sets corpus.Records, loop stage.Loop, accept, setAside func(corpus.Record) error) (Summary, error) {
	var summary Summary
	untitled := map[icd.Code]bool{}
	watched := func(yield func(corpus.Record, error) bool) {
		sets(func(set corpus.Record, err error) bool {
			for _, code := range set.Codes {
				if g.untitled(code) {
					untitled[code] = true
				}
			}
			return yield(set, err)
		})
	}
	var err error
	summary.Tally, err = loop.Run(ctx, watched, g.Note, func(note corpus.Record) error {
		if note.Reason != "" {
			summary.SetAside++
			return setAside(note)
		}
		summary.Accepted++
		return accept(note)
	})
	summary.Untitled = corpus.Texts(slices.SortedFunc(maps.Keys(untitled), icd.Compare))
	return summary, err
}

// Err returns an error if a set got no reply, or if no note was fit for training.
func (s Summary) Err() error {
	if err := s.Tally.Err(); err != nil || s.Accepted > 0 {
		return err
	}
	return errors.New("no note was fit for training; the reasons are with the notes that were set aside")
}
