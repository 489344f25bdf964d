package evalrun

import (
	"context"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun/coder"
	"github.com/icdlab/icdlab/stage"
)

// Code runs c over the notes and emits one prediction for each, in order.
// The coder sees a note's id and text, never its labels.
func Code(ctx context.Context, c coder.Coder, notes corpus.Records, loop stage.Loop, emit func(corpus.Record) error) (stage.Tally, error) {
	return loop.Run(ctx, notes, func(ctx context.Context, note corpus.Record) (corpus.Record, error) {
		prediction, err := c.Code(ctx, corpus.Record{ID: note.ID, Text: note.Text, Public: note.Public})
		if err != nil {
			prediction = corpus.Record{}
		}
		prediction.ID, prediction.Patient, prediction.Split, prediction.Public = note.ID, note.Patient, note.Split, note.Public
		prediction.Text = ""
		return prediction, err
	}, emit)
}
