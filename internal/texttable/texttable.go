// Package texttable gives every printed table and count one style.
package texttable

import (
	"io"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// New starts a table. Render prints it to w.
func New(w io.Writer, header ...any) table.Writer {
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
