package cli

import (
	"encoding/json"
	"io"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// printJSON writes a result to standard output as indented JSON.
func (a *app) printJSON(result any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// newTable starts a table in the style that every command uses. Render prints it to w.
func newTable(w io.Writer, header ...any) table.Writer {
	style := table.StyleLight
	style.Options = table.Options{SeparateHeader: true}
	style.Format.Header, style.Format.Footer = text.FormatDefault, text.FormatDefault
	t := table.NewWriter()
	t.SetStyle(style)
	t.SetOutputMirror(w)
	t.SuppressTrailingSpaces()
	t.AppendHeader(header)
	return t
}
