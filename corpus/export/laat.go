package export

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
)

// laat writes the files of LAAT's own repository, whose joint model also learns categories.
type laat struct {
	ids        *numberer
	outputs    map[corpus.Split]*files.Output
	table      *icd.Table
	text, line []byte
}

func newLAAT(d *destination) (_ writer, err error) {
	l := &laat{outputs: map[corpus.Split]*files.Output{}, table: icd.Embedded(d.Revision)}
	names := map[corpus.Split]string{corpus.Train: "train.csv", corpus.Dev: "valid.csv", corpus.Test: "test.csv"}
	for _, split := range corpus.Splits {
		if l.outputs[split], err = d.create(names[split]); err != nil {
			return nil, err
		}
		l.outputs[split].WriteString("Patient_Id,Admission_Id,Chapter_Labels,Three_Character_Labels,Full_Labels,Text\n")
	}
	l.ids, err = newNumberer(d)
	return l, err
}

func (l *laat) write(record corpus.Record) error {
	number, err := l.ids.number(record)
	if err != nil {
		return err
	}
	labels := func(spell func(icd.Code) string) string { return strings.Join(spelled(record.Codes, spell), "|") }
	family := func(code icd.Code) string { return code.Family().String() }
	chapter := func(code icd.Code) string {
		if root, ok := l.table.Chapter(code); ok {
			return root.String()
		}
		return family(code)
	}
	id := strconv.FormatInt(number, 10)
	l.text, _ = tokenizer{unicode: true, sentences: true}.appendWords(l.text[:0], record.Text)
	l.line = appendRow(l.line[:0], cmp.Or(record.Patient, id), id, labels(chapter), labels(family), labels(icd.Code.String), string(l.text))
	_, err = l.outputs[record.Split].Write(l.line)
	return err
}

func (l *laat) finish() error { return nil }
