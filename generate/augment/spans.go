package augment

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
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
	text := bufio.NewReader(file)
	head, _ := text.Peek(text.Size()) // a failure comes again when the rows are read
	head, _, _ = bytes.Cut(head, []byte("\n"))
	rows := csv.NewReader(text)
	rows.LazyQuotes = true
	if at := bytes.IndexAny(head, ",;\t"); at >= 0 {
		rows.Comma = rune(head[at])
	}
	header, err := rows.Read()
	if err != nil {
		return nil, fmt.Errorf("%s: no header row: %w", path, err)
	}
	for i, name := range header {
		header[i] = table.ColumnKey(name)
	}
	column := map[string]int{}
	for _, role := range []string{"id", "start", "end", "code", "words"} {
		names := spanColumns[role]
		if role == "code" {
			names = append([]string{fmt.Sprintf("icd%d", revision), fmt.Sprintf("icd%dcode", revision)}, names...)
		}
		if at := slices.IndexFunc(names, func(name string) bool { return slices.Contains(header, name) }); at >= 0 {
			column[role] = slices.Index(header, names[at])
		} else if role != "words" {
			return nil, fmt.Errorf("%s:1: no column %q; a span table needs id, start, end and code (an ICD code, not a CUI)", path, role)
		}
	}

	spans := &Spans{path, revision, map[string][]spanRow{}}
	for {
		cells, err := rows.Read()
		if err == io.EOF {
			return spans, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if strings.TrimSpace(strings.Join(cells, "")) == "" {
			continue
		}
		line, _ := rows.FieldPos(0)
		id, err := table.Identifier(strings.TrimSpace(cells[column["id"]]))
		row, rowErr := newSpanRow(header, cells, column)
		if err = cmp.Or(err, rowErr); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		row.line = line
		spans.byRecord[id] = append(spans.byRecord[id], row)
	}
}

func newSpanRow(header, cells []string, column map[string]int) (row spanRow, err error) {
	offset := func(role string) int {
		n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(cells[column[role]]), ".0"))
		if err != nil {
			return -1
		}
		return n
	}
	if row.start, row.end = offset("start"), offset("end"); row.start < 0 || row.end <= row.start {
		return row, errors.New("start and end must be whole numbers of characters, start the smaller")
	}
	row.codes = strings.FieldsFunc(cells[column["code"]], func(r rune) bool { return r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if at, given := column["words"]; given {
		row.words = cells[at]
	}
	for i, name := range header {
		value := strings.ToLower(strings.TrimSpace(cells[i]))
		row.denied = row.denied || affirming[name] != nil && value != "" && !affirming[name][value]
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
	for _, row := range rows {
		var span lexical.Span
		if row.end < len(offsets) {
			span = lexical.Span{Start: offsets[row.start], End: offsets[row.end]}
		}
		words := span.In(record.Text)
		if words == "" || row.words != "" && !slices.Equal(newPhrase(row.words).words, newPhrase(words).words) {
			return nil, fmt.Errorf("%s:%d: the span does not fit the text of record %s; count characters from 0, in the same text as the corpus holds", s.path, row.line, record.ID)
		}
		for _, label := range record.Codes {
			names := func(raw string) bool {
				code, _ := icd.Parse(s.revision, label.Kind(), raw)
				return code == label
			}
			if slices.ContainsFunc(row.codes, names) && !slices.ContainsFunc(found, func(m mention) bool { return m.Span == span && m.code == label }) {
				affirmed := !row.denied && lexical.ContextOf(record.Text, span) == lexical.Affirmed
				found = append(found, mention{span, label, affirmed, affirmed && newPhrase(words).isNoun()})
			}
		}
	}
	return found, nil
}
