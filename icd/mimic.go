package icd

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd/internal/layout"
)

func dictionaryName(kind Kind) string {
	if kind == Procedure {
		return "d_icd_procedures"
	}
	return "d_icd_diagnoses"
}

// parseDictionary lays one of MIMIC's dictionaries over the embedded tree. It
// has neither years nor parents, so a code that only it knows counts as listed
// in every year, under its longest listed prefix.
func (s System) parseDictionary(text string) ([]layout.Row, error) {
	titles, err := s.dictionaryTitles(text)
	if err != nil {
		return nil, err
	}
	base := Embedded(s.Revision).tree(s.Kind)
	rows := make([]layout.Row, base.Len())
	for i, title := range base.titles() {
		rows[i] = base.Row(i, title)
	}
	headers := map[Code]bool{}
	for code := range titles {
		for above, ok := code.Shorter(); ok; above, ok = above.Shorter() {
			headers[above] = true
		}
	}
	for code, title := range titles {
		if i, found := base.find(code); found {
			rows[i].Title = title
			continue
		}
		row := layout.Row{Code: code.text, Level: layout.Subcategory, Listed: base.years, Title: title}
		if !headers[code] {
			row.Billable = base.years
		}
		for above, ok := code.Shorter(); ok && row.Parent == ""; above, ok = above.Shorter() {
			if _, found := base.find(above); found || titles[above] != "" {
				row.Parent = above.text
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (s System) dictionaryTitles(text string) (map[Code]string, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.ReuseRecord = true
	header, err := reader.Read()
	if err != nil && err != io.EOF {
		return nil, err
	}
	column := func(name string) int {
		return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(cell, name) })
	}
	codeAt, versionAt, titleAt := max(column("icd_code"), column("icd9_code")), column("icd_version"), column("long_title")
	if codeAt < 0 || titleAt < 0 {
		return nil, errors.New("line 1: MIMIC's dictionary needs the columns icd_code or icd9_code, and long_title, with commas between them")
	}
	if versionAt < 0 && s.Revision != ICD9 {
		return nil, fmt.Errorf("it %w, only MIMIC-III's ICD-9; pass --icd 9", ErrNoTables)
	}
	titles := map[Code]string{}
	for {
		cells, err := reader.Read()
		if err == io.EOF {
			return titles, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%w; copy or download the file again", err)
		}
		if versionAt >= 0 && cells[versionAt] != s.Revision.number() || cells[titleAt] == "" {
			continue
		}
		code, _ := Parse(s.Revision, s.Kind, cells[codeAt])
		if !code.wellFormed {
			line, _ := reader.FieldPos(codeAt)
			return nil, fmt.Errorf("line %d: %.20q is no %s %s code; use the file as downloaded", line, cells[codeAt], s.Revision, s.Kind)
		}
		if titles[code] = cells[titleAt]; len(titles) > layout.MaxRows {
			return nil, fmt.Errorf("the file lists over %d codes; use the file as downloaded", layout.MaxRows)
		}
	}
}
