package lexcoder

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/lexical"
)

// Fields in a row of MRCONSO.RRF and of LVG's output, without the empty one after the last bar.
const (
	conceptFields = 18
	variantFields = 6
)

// ReadTerms reads a user's terms for table's revision. The file is one of:
//   - a list with a code and a term on each line, parted by a tab, comma, semicolon or bar;
//   - the UMLS's MRCONSO.RRF, whose English names count for the ICD codes of their concept;
//   - the output of the UMLS's Lexical Variant Generator.
func ReadTerms(path string, table *icd.Table) (options lexical.Options, err error) {
	file, err := files.OpenText(path)
	if err != nil {
		return options, err
	}
	defer file.Close()
	input := bufio.NewReaderSize(file, 1<<16)
	start, _ := input.Peek(1 << 16)
	first, _, _ := strings.Cut(strings.TrimSpace(string(start)), "\n")
	switch bars := strings.Count(first, "|"); {
	case bars == conceptFields:
		options.Terms, err = readConcepts(input, table)
	case bars >= variantFields:
		err = eachRow(input, variantFields, func(fields []string) {
			if !strings.EqualFold(fields[0], fields[1]) {
				options.Variants = append(options.Variants, lexical.Variant{Term: fields[0], Variant: fields[1]})
			}
		})
	default:
		options.Terms, err = readList(input, separator(string(start)), table)
	}
	if err != nil {
		return options, fmt.Errorf("%s:%w", path, err)
	}
	if len(options.Terms)+len(options.Variants) == 0 {
		return options, fmt.Errorf("%s holds no terms for %s; write a code and a term on each line", path, table.Revision())
	}
	return options, nil
}

// eachRow reads rows that end each field with a bar.
func eachRow(input io.Reader, fields int, visit func([]string)) error {
	lines := bufio.NewScanner(input)
	var row []string
	line := 1
	for ; lines.Scan(); line++ {
		text := strings.TrimSpace(lines.Text())
		if text == "" {
			continue
		}
		if row = slices.AppendSeq(row[:0], strings.SplitSeq(text, "|")); len(row) <= fields {
			return fmt.Errorf("%d: the row has %d fields where %d are due; is the file whole?", line, len(row)-1, fields)
		}
		visit(row)
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%d: %w", line, err)
	}
	return nil
}

// readConcepts relies on the rows of a concept standing together, as they do in every release.
func readConcepts(input io.Reader, table *icd.Table) (terms []icd.Term, err error) {
	const cui, language, source, code, name, suppressed = 0, 1, 11, 13, 14, 16
	kinds := map[string]icd.Kind{"ICD10CM": icd.Diagnosis, "ICD10PCS": icd.Procedure}
	if table.Revision() == icd.ICD9 {
		kinds = map[string]icd.Kind{"ICD9CM": icd.AnyKind, "MTHICD9": icd.AnyKind}
	}
	var concept string
	var codes []icd.Code
	var names []string
	flush := func() {
		for _, c := range codes {
			// A concept often names both a category and its unspecified code, which the category leads to anyway.
			if parent, _ := table.Parent(c); !slices.Contains(codes, parent) {
				for _, name := range names {
					terms = append(terms, icd.Term{Code: c, Source: lexical.SynonymSource, Text: name})
				}
			}
		}
		codes, names = codes[:0], names[:0]
	}
	err = eachRow(input, conceptFields, func(row []string) {
		if row[cui] != concept {
			flush()
			concept = row[cui]
		}
		if kind, ok := kinds[row[source]]; ok {
			c, _ := icd.Parse(table.Revision(), kind, row[code])
			if c.WellFormed() && table.State(c) != icd.Unknown && !slices.Contains(codes, c) {
				codes = append(codes, c)
			}
		}
		if row[language] == "ENG" && row[suppressed] == "N" {
			names = append(names, row[name])
		}
	})
	flush()
	return terms, err
}

// separator returns the one that most lines of a list hold.
func separator(text string) rune {
	best, most := '\t', 0
	for _, r := range "\t|;," {
		n := 0
		for line := range strings.Lines(text) {
			if strings.ContainsRune(line, r) {
				n++
			}
		}
		if n > most {
			best, most = r, n
		}
	}
	return best
}

// readList reads rows of a code and its terms, in any order. Under a header, only the columns that it names count.
func readList(input io.Reader, separator rune, table *icd.Table) (terms []icd.Term, err error) {
	rows := csv.NewReader(input)
	rows.Comma, rows.Comment, rows.FieldsPerRecord, rows.LazyQuotes = separator, '#', -1, separator == '\t'
	named := func(names ...string) func(string) bool {
		return func(cell string) bool { return slices.Contains(names, strings.ToLower(strings.TrimSpace(cell))) }
	}
	codeColumn, termColumn := -1, -1
	for {
		row, err := rows.Read()
		if err == io.EOF {
			return terms, nil
		} else if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("%d: %w; close the quote, or double one that is part of a term", fault.StartLine, fault.Err)
		} else if err != nil {
			return nil, fmt.Errorf(" %w", err)
		}
		line, _ := rows.FieldPos(0)
		if i := slices.IndexFunc(row, named("code", "icd", "icd_code", "icd code", "icd9", "icd10")); i >= 0 && terms == nil {
			codeColumn, termColumn = i, slices.IndexFunc(row, named("term", "synonym", "phrase", "text", "name"))
			continue
		}
		if termColumn >= 0 && len(row) > max(codeColumn, termColumn) {
			row = []string{row[codeColumn], row[termColumn]}
		}
		if row = slices.DeleteFunc(row, named("")); len(row) == 0 || len(row) == 1 && terms == nil && strings.Contains(row[0], " ") {
			continue // an empty row, or a title
		}
		code, err := icd.Parse(table.Revision(), icd.AnyKind, row[0])
		texts := row[1:]
		if last, lastErr := icd.Parse(table.Revision(), icd.AnyKind, row[len(row)-1]); table.State(code) == icd.Unknown &&
			(table.State(last) != icd.Unknown || !code.WellFormed() && lastErr != nil) {
			code, err, texts = last, lastErr, row[:len(row)-1]
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%d: %w", line, err)
		case !code.WellFormed() || len(texts) == 0:
			return nil, fmt.Errorf("%d: expected a code and a term, as in: I10,high blood pressure", line)
		case table.State(code) == icd.Unknown:
			return nil, fmt.Errorf("%d: the table has no code %s; correct it, or name a table that has it with --codes", line, code)
		}
		for _, text := range texts {
			terms = append(terms, icd.Term{Code: code, Source: "user", Text: text})
		}
	}
}
