package pipeline

import (
	"context"

	"github.com/icdlab/icdlab/evalrun/coder"
)

// newVerifyCoder has the lexical coder propose, its doubtful codes too, since the model sorts them out.
func newVerifyCoder(ctx context.Context, l *Lab, c CodeConfig, setup coder.Setup) (coder.Coder, error) {
	c.Lexical.AllScores = true
	proposer, err := newLexicalCoder(ctx, l, c, setup)
	if err != nil {
		return nil, err
	}
	return coder.Verify(setup, proposer)
}

func newRetrieveCoder(setup coder.Setup) (coder.Coder, error) {
	search, err := coder.TableSearch(setup.Table, setup.Kind)
	if err != nil {
		return nil, err
	}
	return coder.Retrieve(setup, search)
}
