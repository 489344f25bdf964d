package table

import (
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

type featherFile struct {
	*ipc.FileReader
	source *io.SectionReader
	footer *flatbuffers.Table
}

func openFeather(source *io.SectionReader) (columnar, error) {
	footer, err := readFooter(source)
	if err != nil {
		return nil, err
	}
	reader, err := ipc.NewFileReader(source, ipc.WithBodySizeLimit(source.Size()))
	return featherFile{reader, source, footer}, err
}

func (f featherFile) names() (names []string) {
	for _, field := range f.Schema().Fields() {
		names = append(names, field.Name)
	}
	return names
}

func (f featherFile) batches() int { return f.NumRecords() }

func (f featherFile) batch(i int) (batch, error) {
	if b, err := openColumnwise(f.source, f.footer, f.Schema(), i); b != nil || err != nil {
		return b, err
	}
	record, err := f.RecordBatchAt(i)
	if err != nil {
		return nil, err
	}
	return &arrowBatch{int(record.NumRows()), func(i int) (arrow.Array, error) { return record.Column(i), nil }}, nil
}

type arrowBatch struct {
	length int
	column func(i int) (arrow.Array, error)
}

func (b *arrowBatch) rows() int { return b.length }

func (b *arrowBatch) cells(column int) (func() (cell, error), error) {
	values, err := b.column(column)
	if err != nil {
		return nil, err
	}
	return arrowCells(values), nil
}

func arrowCells(values arrow.Array) func() (cell, error) {
	at, i := cellAt(values), -1
	if at == nil {
		return nil
	}
	return func() (cell, error) {
		i++
		return at(i), nil
	}
}

// cellAt returns a function that gives an array's cell at an index, or nil for a type of no use.
func cellAt(values arrow.Array) func(int) cell {
	var at func(int) cell
	switch typed := values.(type) {
	case *array.Null:
		return func(int) cell { return cell{} }
	case interface{ Value(int) string }:
		at = func(i int) cell { return cell{text: strings.Clone(typed.Value(i))} }
	case *array.Boolean:
		at = func(i int) cell { return booleanCell(typed.Value(i)) }
	case *array.Float16:
		at = func(i int) cell { return numberCell(float64(typed.Value(i).Float32()), 64) }
	case *array.Float32:
		at = func(i int) cell { return numberCell(float64(typed.Value(i)), 32) }
	case *array.Float64:
		at = func(i int) cell { return numberCell(typed.Value(i), 64) }
	case *array.Dictionary:
		if entry := cellAt(typed.Dictionary()); entry != nil {
			at = func(i int) cell { return entry(typed.GetValueIndex(i)) }
		}
	case array.ListLike:
		if item := cellAt(typed.ListValues()); item != nil {
			at = func(i int) cell {
				c := cell{form: list}
				for j, end := typed.ValueOffsets(i); j < end; j++ {
					c.items = append(c.items, item(int(j)))
				}
				return c
			}
		}
	default:
		if arrow.IsInteger(values.DataType().ID()) {
			at = func(i int) cell { return cell{form: number, text: values.ValueStr(i)} }
		}
	}
	if at == nil {
		return nil
	}
	return func(i int) cell {
		if values.IsNull(i) {
			return cell{}
		}
		return at(i)
	}
}

func (b *arrowBatch) floats(column int, into []float64) error {
	values, err := b.column(column)
	if err != nil {
		return err
	}
	if values.NullN() == 0 {
		switch typed := values.(type) {
		case *array.Float32:
			widen(into, typed.Values())
			return nil
		case *array.Float64:
			widen(into, typed.Values())
			return nil
		case *array.Float16:
			for i, value := range typed.Values()[:len(into)] {
				into[i] = float64(value.Float32())
			}
			return nil
		}
	}
	return floatsOfCells(arrowCells(values), into)
}
