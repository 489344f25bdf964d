package cli

import (
	"io"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/icdlab/icdlab/internal/texttable"

	"github.com/icdlab/icdlab/internal/files"
)

// printJSON writes a result to standard output as indented JSON.
func (a *app) printJSON(result any) error { return files.EncodeJSON(a.stdout, result) }

// newTable starts a table in the style that every command uses. Render prints it to w.
func newTable(w io.Writer, header ...any) table.Writer { return texttable.New(w, header...) }
