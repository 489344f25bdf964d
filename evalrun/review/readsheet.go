package review

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/internal/delimited"
	"github.com/icdlab/icdlab/internal/files"
)

// maxSheetBytes bounds an unpacked workbook, far above one of [MaxPairs].
const maxSheetBytes = 256 << 20

// A sheetRow is a row's cells and its line. A sheet's first is its header.
type sheetRow struct {
	line  int
	cells []string
}

// columnKey reads "Correctness (rare)" as correctness_rare.
func columnKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }), "_")
}

func isSheetHeader(names []string) bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(keys, columnKey(name)) })
	}
	return has(noteColumn) && has(questions()...)
}

// AddSheet adds a rater's answers from a filled-in sheet, saved as xlsx, CSV or TSV.
// It refuses an answer that differs from one which that rater has given already.
func (r Ratings) AddSheet(path, rater string, packet Packet) error {
	rows, err := readSheet(path)
	if err != nil {
		return err
	}
	if rows == nil {
		return fmt.Errorf("%s has no header with the columns %s and %s; fill in a copy of the review's %s", path, noteColumn, Scales[0].Key, WorkbookFile)
	}
	rater = RaterName(rater)
	r.addRater(rater)
	keys := make([]string, len(rows[0].cells))
	for i, name := range rows[0].cells {
		keys[i] = columnKey(name)
	}
	for _, row := range rows[1:] {
		if err := r.addRow(rater, keys, row.cells, packet); err != nil {
			return fmt.Errorf("%s:%d: %w", path, row.line, err)
		}
	}
	return nil
}

func (r Ratings) addRow(rater string, keys, cells []string, packet Packet) error {
	if isSheetHeader(cells) {
		return nil
	}
	note, asked := "", questions()
	if at := slices.Index(keys, noteColumn); at < len(cells) {
		note = strings.ToLower(strings.TrimSpace(cells[at]))
	}
	for i, text := range cells[:min(len(cells), len(keys))] {
		if !slices.Contains(asked, keys[i]) || strings.TrimSpace(text) == "" {
			continue
		}
		if !utf8.ValidString(text) {
			return table.ErrEncoding
		}
		answer, err := packet.checked(Answer{rater, note, keys[i], files.FromCell(text)})
		if err != nil {
			return err
		}
		if earlier := r[rater][Slot{note, keys[i]}]; earlier == "" {
			r.set(answer)
		} else if answer.Value != "" && answer.Value != earlier {
			return fmt.Errorf("%s has answered %s of %s otherwise already; empty one of the two, or give this sheet's rater another name", rater, keys[i], note)
		}
	}
	return nil
}

// readSheet returns nil if the file has no header.
func readSheet(path string) (rows []sheetRow, err error) {
	file, err := files.OpenText(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	if magic, _ := content.Peek(4); string(magic) == "PK\x03\x04" {
		return readWorkbook(content, path)
	}
	reader, err := delimited.Open(content, path, isSheetHeader)
	if err != nil || reader.Header == nil {
		return nil, err
	}
	rows = []sheetRow{{reader.Line, reader.Header}}
	for reader.Next() {
		if err := reader.CheckWidth(1, len(reader.Header)); err != nil {
			return nil, err
		}
		row := sheetRow{line: reader.Line}
		for i := range reader.Len() {
			row.cells = append(row.cells, string(reader.Field(i)))
		}
		rows = append(rows, row)
	}
	return rows, reader.Err()
}

func readWorkbook(content io.Reader, path string) (rows []sheetRow, err error) {
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: maxSheetBytes, UnzipXMLSizeLimit: maxSheetBytes})
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole xlsx workbook (%v); save it again as xlsx or CSV", path, err)
	}
	defer book.Close()
	found := ""
	for _, sheet := range book.GetSheetList() {
		all, err := book.GetRows(sheet, excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, fmt.Errorf("%s: sheet %q: %w; save the workbook again", path, sheet, err)
		}
		header := slices.IndexFunc(all, isSheetHeader)
		if header < 0 {
			continue
		}
		if found != "" {
			return nil, fmt.Errorf("%s has ratings in the sheets %q and %q; keep one, with a file for each rater", path, found, sheet)
		}
		found = sheet
		for i, cells := range all[header:] {
			rows = append(rows, sheetRow{header + i + 1, cells})
		}
	}
	return rows, nil
}
