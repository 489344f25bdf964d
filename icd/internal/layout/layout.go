// Package layout reads and writes the files of a table folder, and packs a
// code tree into the form that the binary embeds.
package layout

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// The levels of a tree, as its kind column spells them.
const (
	Chapter     = "chapter"
	Block       = "block"
	Category    = "category"
	Subcategory = "subcategory"
	Section     = "section"
	BodySystem  = "body_system"
	Table       = "table"
	Code        = "code"
)

var levels = []string{Chapter, Block, Category, Subcategory, Section, BodySystem, Table, Code}

// A Span is a run of fiscal years, both ends included. The zero Span has none.
type Span struct{ First, Last int }

// Has reports whether year is in s.
func (s Span) Has(year int) bool { return s.First != 0 && s.First <= year && year <= s.Last }

// Union returns the shortest span that covers s and other.
func (s Span) Union(other Span) Span {
	switch {
	case s.First == 0:
		return other
	case other.First == 0:
		return s
	}
	return Span{min(s.First, other.First), max(s.Last, other.Last)}
}

// A Row is one node of a code tree.
type Row struct {
	Code, Parent, Level string
	Listed, Billable    Span
	Title               string
}

// maxFileBytes is twenty times the largest published table.
const maxFileBytes = 256 << 20

// ReadAll returns a table file's text.
func ReadAll(r io.Reader) (string, error) {
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(r, maxFileBytes+1))
	if err == nil && n > maxFileBytes {
		err = fmt.Errorf("the file holds over %d MB, which no code table does", maxFileBytes>>20)
	}
	return text.String(), err
}

// Scan calls visit with the named columns of each row of tab-separated text,
// which has a header and no quoting. A name ending in "?" is optional.
// visit must not keep the slice.
func Scan(text string, columns []string, visit func(fields []string) error) error {
	var places []int
	var cells []string
	fields := make([]string, len(columns))
	number, width := 0, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) == "" {
			continue
		}
		if places == nil {
			header := strings.Split(strings.ToLower(line), "\t")
			for _, column := range columns {
				name, optional := strings.CutSuffix(column, "?")
				place := slices.Index(header, name)
				if place < 0 && !optional {
					return fmt.Errorf("line %d: no column %q; the file needs a header and tabs between its columns", number, name)
				}
				places = append(places, place)
			}
			width = len(header)
			continue
		}
		if cells = slices.AppendSeq(cells[:0], strings.SplitSeq(line, "\t")); len(cells) != width {
			return fmt.Errorf("line %d: %d columns where the header has %d; the file is cut off or damaged", number, len(cells), width)
		}
		for i, place := range places {
			if place >= 0 {
				fields[i] = cells[place]
			}
		}
		if err := visit(fields); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if places == nil {
		return fmt.Errorf("the file is empty; copy or import it again")
	}
	return nil
}

// Write writes a header and rows as [Scan] reads them.
func Write(w io.Writer, header []string, rows [][]string) error {
	var text strings.Builder
	for _, row := range slices.Concat([][]string{header}, rows) {
		for i, cell := range row {
			if i > 0 {
				text.WriteByte('\t')
			}
			text.WriteString(strings.Join(strings.Fields(cell), " "))
		}
		text.WriteByte('\n')
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// GEMColumns is the header of a mapping file.
var GEMColumns = []string{"source", "target", "approximate", "no_map", "combination", "scenario", "choice_list"}

// GEMName returns the name of the mapping file between two systems.
func GEMName(from, to fmt.Stringer) string { return fmt.Sprintf("gem_%s_to_%s", from, to) }
