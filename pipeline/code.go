package pipeline

import (
	"context"
	"fmt"

	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/stage"
)

// Code writes to out the predictions of the coder that c describes. The client
// may be nil for a coder that asks no model.
func (l *Lab) Code(ctx context.Context, client *llm.Client, c CodeConfig, out string) (tally stage.Tally, err error) {
	selection, err := c.selection(l.cfg.Seed)
	if err != nil {
		return tally, err
	}
	notes, err := l.input(c.Notes, &selection)
	if err != nil {
		return tally, err
	}
	if notes.count == 0 || notes.count > 1 && !notes.hasText() {
		return tally, fmt.Errorf(`%s holds no notes to code: no record has a "text"`, c.Notes)
	}
	built, err := l.newCoder(ctx, client, c)
	if err != nil {
		return tally, err
	}
	err = l.passes(ctx, client, c.Coder, notes.count, func(ctx context.Context, loop stage.Loop) error {
		predictions, err := createOutput(client, out)
		if err != nil {
			return err
		}
		defer predictions.Discard()
		if tally, err = evalrun.Code(ctx, built, notes.Records, loop, predictions.Write); err != nil || client != nil && client.Config().DryRun {
			return err
		}
		return predictions.Commit()
	})
	return tally, err
}
