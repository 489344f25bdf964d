package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
)

// batchBytes is how much text a Feather batch or a Parquet row group gathers.
const batchBytes = 16 << 20

// edin writes a data file, and the split file that the trainer joins it with.
type edin struct {
	ids          *numberer
	data, splits *feather
	text         []byte
}

func newEdin(d *destination) (_ writer, err error) {
	e := new(edin)
	system := fmt.Sprintf("icd%d", d.Revision)
	name := cmp.Or(d.Name, "mimiciv_"+system)
	number, text := arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String
	codes := arrow.ListOf(text)
	if e.data, err = newFeather(d, name+".feather",
		[]string{"_id", "text", "target", "num_words", "num_targets", system + "_diag", system + "_proc", "synthetic"},
		number, text, codes, number, number, codes, codes, arrow.FixedWidthTypes.Boolean); err != nil {
		return nil, err
	}
	if e.splits, err = newFeather(d, name+"_split.feather", []string{"_id", "split"}, number, text); err != nil {
		return nil, err
	}
	e.ids, err = newNumberer(d)
	return e, err
}

func (e *edin) write(record corpus.Record) error {
	id, err := e.ids.number(record)
	if err != nil {
		return err
	}
	var words int
	e.text, words = tokenizer{}.appendWords(e.text[:0], record.Text)
	diagnoses := spelled(corpus.OfKind(record.Codes, icd.Diagnosis), edinSpelling)
	procedures := spelled(corpus.OfKind(record.Codes, icd.Procedure), edinSpelling)
	target := slices.Concat(procedures, diagnoses)
	split := string(record.Split)
	if record.Split == corpus.Dev {
		split = "val"
	}
	return errors.Join(
		e.data.add(id, string(e.text), target, int64(words), int64(len(target)), diagnoses, procedures, record.Synthetic),
		e.splits.add(id, split))
}

// edinSpelling gives every ICD-10 diagnosis a dot, as in "I10.".
func edinSpelling(code icd.Code) string {
	if code.Revision() == icd.ICD10 && code.Kind() == icd.Diagnosis && len(code.String()) == 3 {
		return code.String() + "."
	}
	return code.String()
}

func (e *edin) finish() error { return errors.Join(e.data.close(), e.splits.close()) }

// A feather writes rows to a Feather file in batches.
type feather struct {
	file  *ipc.FileWriter
	rows  *array.RecordBuilder
	bytes int
}

func newFeather(d *destination, name string, columns []string, types ...arrow.DataType) (*feather, error) {
	out, err := d.create(name)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: column, Type: types[i], Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	file, err := ipc.NewFileWriter(out, ipc.WithSchema(schema))
	return &feather{file: file, rows: array.NewRecordBuilder(memory.DefaultAllocator, schema)}, err
}

func (f *feather) add(values ...any) error {
	for i, value := range values {
		switch column := f.rows.Field(i); value := value.(type) {
		case int64:
			column.(*array.Int64Builder).Append(value)
		case bool:
			column.(*array.BooleanBuilder).Append(value)
		case string:
			column.(*array.StringBuilder).Append(value)
			f.bytes += len(value)
		case []string:
			list := column.(*array.ListBuilder)
			list.Append(true)
			for _, item := range value { // AppendValues would copy the whole column each time
				list.ValueBuilder().(*array.StringBuilder).Append(item)
			}
		}
	}
	if f.bytes < batchBytes {
		return nil
	}
	return f.flush()
}

func (f *feather) flush() error {
	batch := f.rows.NewRecordBatch()
	defer batch.Release()
	if f.bytes = 0; batch.NumRows() == 0 {
		return nil
	}
	return f.file.Write(batch)
}

func (f *feather) close() error { return errors.Join(f.flush(), f.file.Close()) }
