package augment

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/delimited"
	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/internal/wordmap"
	"github.com/icdlab/icdlab/lexical"
)

// Spans are the mentions that an entity linker such as MedCAT found in a corpus.
type Spans struct {
	path     string
	revision icd.Revision
	byRecord map[string][]spanRow
}

type spanRow struct {
	// start and end count characters, as Python does.
	line, start, end int
	codes            []string
	words            string
	denied           bool
}

// spanColumns holds the names that each column goes by, as table.ColumnKey gives them.
// MedCAT's own "id" numbers the entities, so it is the last resort.
var spanColumns = map[string][]string{
	"id":    {"docid", "documentid", "recordid", "hadmid", "noteid", "rowid", "id"},
	"start": {"start", "begin", "startindex", "startchar"},
	"end":   {"end", "endindex", "endchar"},
	"code":  {"code", "codes", "icd", "icdcode"},
	"words": {"sourcevalue", "string", "mention", "text", "value"},
}

// affirming holds, for each column with a judgement of the linker, the values that leave a mention the patient's.
var affirming = map[string]map[string]bool{
	"status": wordmap.SetOf("affirmed confirmed"), "presence": wordmap.SetOf("true present 1"),
	"negation": wordmap.SetOf("false no 0 affirmed"), "negated": wordmap.SetOf("false no 0"),
	"subject": wordmap.SetOf("patient"), "experiencer": wordmap.SetOf("patient"),
}

// ReadSpans reads a CSV or TSV table with a row for each mention: the record's id,
// start and end in characters, and one code or a list of them.
func ReadSpans(path string, revision icd.Revision) (*Spans, error) {
	file, err := files.OpenText(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readSpans(file, path, revision)
}

func readSpans(file io.Reader, path string, revision icd.Revision) (*Spans, error) {
	// Any line with a start column is the header, so that a table that lacks another hears which.
	rows, err := delimited.Open(file, path, func(names []string) bool { return columnOf(names, spanColumns["start"]) >= 0 })
	if err != nil {
		return nil, err
	}
	column := map[string]int{}
	for _, role := range []string{"start", "id", "end", "code", "words"} {
		names := spanColumns[role]
		if role == "code" {
			names = append([]string{fmt.Sprintf("icd%d", revision), fmt.Sprintf("icd%dcode", revision)}, names...)
		}
		if column[role] = columnOf(rows.Header, names); column[role] < 0 && role != "words" {
			return nil, rows.Errorf("no column %q; a span table needs id, start, end and code (an ICD code, not a CUI)", role)
		}
	}
	judgements := map[int]map[string]bool{}
	for at, name := range rows.Header {
		if values, ok := affirming[table.ColumnKey(name)]; ok {
			judgements[at] = values
		}
	}

	spans := &Spans{path, revision, map[string][]spanRow{}}
	for rows.Next() {
		if err := rows.CheckWidth(len(rows.Header), len(rows.Header)); err != nil {
			return nil, err
		}
		cell := func(at int) string { return string(bytes.TrimSpace(rows.Field(at))) }
		id, err := table.Identifier(cell(column["id"]))
		row, rowErr := newSpanRow(cell, column, judgements)
		if err = cmp.Or(err, rowErr); err != nil {
			return nil, rows.Errorf("%w", err)
		}
		row.line = rows.Line
		spans.byRecord[id] = append(spans.byRecord[id], row)
	}
	return spans, rows.Err()
}

// columnOf returns the column of the first of names that header has, or -1.
func columnOf(header, names []string) int {
	for _, name := range names {
		if at := slices.IndexFunc(header, func(own string) bool { return table.ColumnKey(own) == name }); at >= 0 {
			return at
		}
	}
	return -1
}

func newSpanRow(cell func(int) string, column map[string]int, judgements map[int]map[string]bool) (row spanRow, err error) {
	offset := func(role string) int {
		n, err := strconv.Atoi(strings.TrimSuffix(cell(column[role]), ".0"))
		if err != nil {
			return -1
		}
		return n
	}
	if row.start, row.end = offset("start"), offset("end"); row.start < 0 || row.end <= row.start {
		return row, errors.New("start and end must be whole numbers of characters, start the smaller")
	}
	row.codes = strings.FieldsFunc(cell(column["code"]), func(r rune) bool { return r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	row.words = cell(column["words"])
	for at, affirms := range judgements {
		value := strings.ToLower(cell(at))
		row.denied = row.denied || value != "" && !affirms[value]
	}
	return row, nil
}

// in returns the mentions of record's labels. The linker and the text must both affirm one for it to be replaced.
func (s *Spans) in(record corpus.Record) (found []mention, err error) {
	rows := s.byRecord[record.ID]
	if rows == nil {
		return nil, nil
	}
	offsets := make([]int, 0, len(record.Text)+1)
	for at := range record.Text {
		offsets = append(offsets, at)
	}
	offsets = append(offsets, len(record.Text))
	isLabel := map[icd.Code]bool{}
	for _, label := range record.Codes {
		isLabel[label] = true
	}
	contextOf, seen := lexical.Contexts(record.Text), map[mention]bool{}
	for _, row := range rows {
		var span lexical.Span
		if row.end < len(offsets) {
			span = lexical.Span{Start: offsets[row.start], End: offsets[row.end]}
		}
		words := span.In(record.Text)
		if words == "" || row.words != "" && !slices.Equal(appendWords(nil, row.words), appendWords(nil, words)) {
			return nil, fmt.Errorf("%s:%d: the span does not fit the text of record %s; count characters from 0, in the same text as the corpus holds", s.path, row.line, record.ID)
		}
		for _, raw := range row.codes {
			for _, kind := range []icd.Kind{icd.Diagnosis, icd.Procedure} {
				code, _ := icd.Parse(s.revision, kind, raw)
				if m := (mention{Span: span, code: code}); isLabel[code] && !seen[m] {
					seen[m] = true
					m.affirmed = !row.denied && contextOf(span) == lexical.Affirmed
					m.replaceable = m.affirmed && newPhrase(words).isNoun()
					found = append(found, m)
				}
			}
		}
	}
	return found, nil
}
