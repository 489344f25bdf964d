package pipeline

import (
	"context"

	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/evalrun/coder"
	"github.com/icdlab/icdlab/evalrun/coder/lexcoder"
)

func newLexicalCoder(ctx context.Context, l *Lab, c CodeConfig, setup coder.Setup) (coder.Coder, error) {
	s := lexcoder.Setup{Table: l.table, Kind: c.Kind, Labels: setup.Labels, Notify: l.hooks.Notify, Options: c.Lexical}
	if c.Fit != "" {
		s.Train = table.Read(c.Fit, l.readOptions())
	}
	return lexcoder.New(ctx, s)
}
