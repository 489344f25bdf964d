package export

import (
	"strconv"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
)

// A column of the CSV and Parquet exports has one of the three functions.
type column struct {
	name  string
	text  func(*corpus.Record) string
	codes func(*corpus.Record) []icd.Code
	flag  func(*corpus.Record) bool
}

var columns = []column{
	{name: "id", text: func(r *corpus.Record) string { return r.ID }},
	{name: "patient", text: func(r *corpus.Record) string { return r.Patient }},
	{name: "split", text: func(r *corpus.Record) string { return string(r.Split) }},
	{name: "text", text: func(r *corpus.Record) string { return r.Text }},
	{name: "codes", codes: func(r *corpus.Record) []icd.Code { return r.Codes }},
	{name: "diagnoses", codes: func(r *corpus.Record) []icd.Code { return corpus.OfKind(r.Codes, icd.Diagnosis) }},
	{name: "procedures", codes: func(r *corpus.Record) []icd.Code { return corpus.OfKind(r.Codes, icd.Procedure) }},
	{name: "synthetic", flag: func(r *corpus.Record) bool { return r.Synthetic }},
	{name: "source", text: func(r *corpus.Record) string { return r.Source }},
	{name: "public", flag: func(r *corpus.Record) bool { return r.Public }},
}

// lines writes a format that has a line for each record.
type lines struct {
	out    *files.Output
	append func([]byte, corpus.Record) ([]byte, error)
	line   []byte
}

func (l *lines) write(record corpus.Record) (err error) {
	if l.line, err = l.append(l.line[:0], record); err == nil {
		_, err = l.out.Write(l.line)
	}
	return err
}

func (l *lines) finish() error { return nil }

func newJSONL(d *destination) (writer, error) {
	out, err := d.create("")
	return &lines{out: out, append: func(line []byte, record corpus.Record) ([]byte, error) { return record.AppendLine(line) }}, err
}

func newCSV(d *destination) (writer, error) {
	out, err := d.create("")
	if err != nil {
		return nil, err
	}
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = c.name
	}
	_, err = out.Write(appendRow(nil, cells...))
	return &lines{out: out, append: func(line []byte, record corpus.Record) ([]byte, error) {
		for i, c := range columns {
			switch {
			case c.text != nil:
				cells[i] = c.text(&record)
			case c.codes != nil:
				cells[i] = strings.Join(corpus.Texts(c.codes(&record)), ";")
			default:
				cells[i] = strconv.FormatBool(c.flag(&record))
			}
		}
		return appendRow(line, cells...), nil
	}}, err
}
