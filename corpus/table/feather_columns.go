package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/icdlab/icdlab/corpus"
)

// pandas writes a whole score matrix as one batch, and Arrow's reader unpacks a batch
// whole: 1.6 GB for MIMIC-IV. A columnwise reads the batch's directory instead, as
// Arrow's File.fbs and Message.fbs lay it out, and unpacks one column at a time.
type columnwise struct {
	body *io.SectionReader
	// nodes and buffers are arrays of int64 pairs: length and null count; offset and size.
	nodes, buffers []byte
	unpack         func(packed, plain []byte) error
	packed         []byte
	memory         *allowance
}

// A position counts the nodes and buffers that come before a column's.
type position struct{ node, buffer int }

var errDirectory = errors.New("its directory does not fit it")

// columnwise returns nil if a column is of a type that only Arrow's reader knows.
func (f featherFile) columnwise(index int) (batch, error) {
	source, schema := f.source, f.Schema()
	starts := make([]position, schema.NumFields()+1)
	for i := range schema.NumFields() {
		starts[i+1] = starts[i]
		for t := schema.Field(i).Type; t != nil; t = itemType(t) {
			if bufferCount(t) < 0 || !schema.IsNativeEndian() {
				return nil, nil
			}
			starts[i+1].node++
			starts[i+1].buffer += bufferCount(t)
		}
	}
	const blockBytes = 24
	block := vector(f.footer, 3)[index*blockBytes:]
	offset, headSize := int64At(block, 0), int64(binary.LittleEndian.Uint32(block[8:]))
	head, err := readRange(source, nil, offset, headSize)
	if err != nil {
		return nil, err
	}
	directory := subtable(rootTable(bytes.TrimPrefix(head, []byte{0xff, 0xff, 0xff, 0xff})[4:]), 2)
	c := &columnwise{memory: f.memory, body: io.NewSectionReader(source, offset+headSize, int64At(block, 2)), nodes: vector(directory, 1), buffers: vector(directory, 2)}
	if compression := subtable(directory, 3); compression != nil {
		c.unpack = unpacker(compression.GetInt8Slot(slot(0), 0) == 1)
	}
	return &arrowBatch{int(directory.GetInt64Slot(slot(0), 0)), f.memory, func(i int) (arrow.Array, error) {
		data, err := c.load(schema.Field(i).Type, starts[i])
		if err != nil {
			return nil, err
		}
		return array.MakeFromData(data), nil
	}}, nil
}

// readFooter also checks the schema's counts, for which Arrow's reader would set memory aside unseen.
func readFooter(source *io.SectionReader) (*flatbuffers.Table, error) {
	end := source.Size() - int64(4+len("ARROW1"))
	trailer, err := readRange(source, nil, end, 4)
	if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(trailer))
	data, err := readRange(source, nil, end-size, size)
	if err != nil {
		return nil, err
	}
	footer, room := rootTable(data), len(data)/4
	// fits counts a schema's or a field's children and metadata against the room there is for them.
	var fits func(t *flatbuffers.Table, children, depth int) bool
	fits = func(t *flatbuffers.Table, children, depth int) bool {
		if room -= vectorLength(t, children) + vectorLength(t, children+1); room < 0 || depth > corpus.MaxNesting {
			return false
		}
		for i := range vectorLength(t, children) {
			at := t.Vector(flatbuffers.UOffsetT(t.Offset(slot(children)))) + flatbuffers.UOffsetT(4*i)
			if !fits(&flatbuffers.Table{Bytes: data, Pos: t.Indirect(at)}, 5, depth+1) {
				return false
			}
		}
		return true
	}
	if schema := subtable(footer, 1); schema == nil || !fits(schema, 1, 0) {
		return nil, errDirectory
	}
	return footer, nil
}

func vectorLength(t *flatbuffers.Table, field int) int {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return 0
	}
	return t.VectorLen(offset)
}

func bufferCount(t arrow.DataType) int {
	switch id := t.ID(); {
	case id == arrow.NULL:
		return 0
	case id == arrow.STRING || id == arrow.LARGE_STRING:
		return 3
	case arrow.IsPrimitive(id) || id == arrow.LIST || id == arrow.LARGE_LIST:
		return 2
	}
	return -1
}

func itemType(t arrow.DataType) arrow.DataType {
	if list, ok := t.(arrow.ListLikeType); ok {
		return list.Elem()
	}
	return nil
}

func (c *columnwise) load(t arrow.DataType, at position) (arrow.ArrayData, error) {
	buffers := make([]*memory.Buffer, max(bufferCount(t), 1))
	for i := range bufferCount(t) {
		data, err := c.buffer(at.buffer + i)
		if err != nil {
			return nil, err
		}
		buffers[i] = memory.NewBufferBytes(data)
	}
	var children []arrow.ArrayData
	if item := itemType(t); item != nil {
		child, err := c.load(item, position{at.node + 1, at.buffer + bufferCount(t)})
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return array.NewData(t, int(int64At(c.nodes, 2*at.node)), buffers, children, int(int64At(c.nodes, 2*at.node+1)), 0), nil
}

func (c *columnwise) buffer(i int) (plain []byte, err error) {
	offset, size := int64At(c.buffers, 2*i), int64At(c.buffers, 2*i+1)
	if size == 0 {
		return nil, nil
	}
	if c.unpack == nil {
		return readRange(c.body, nil, offset, size)
	}
	if c.packed, err = readRange(c.body, c.packed, offset, size); err != nil {
		return nil, err
	}
	const stored = -1
	switch size = int64At(c.packed, 0); {
	case size == stored:
		return bytes.Clone(c.packed[8:]), nil
	case size < 0:
		return nil, errDirectory
	}
	plain = c.memory.Allocate(int(size))
	return plain, c.unpack(c.packed[8:], plain)
}

func unpacker(isZstd bool) func(packed, plain []byte) error {
	if isZstd {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)) // fails only on bad options
		return func(packed, plain []byte) error {
			_, err := decoder.DecodeAll(packed, plain[:0])
			return err
		}
	}
	decoder := lz4.NewReader(nil)
	return func(packed, plain []byte) error {
		decoder.Reset(bytes.NewReader(packed))
		_, err := io.ReadFull(decoder, plain)
		return err
	}
}

func readRange(source *io.SectionReader, buffer []byte, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > source.Size()-offset {
		return nil, errDirectory
	}
	if int64(cap(buffer)) < size {
		buffer = make([]byte, size)
	}
	_, err := source.ReadAt(buffer[:size], offset)
	return buffer[:size], err
}

func int64At(data []byte, i int) int64 { return int64(binary.LittleEndian.Uint64(data[8*i:])) }

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func rootTable(data []byte) *flatbuffers.Table {
	return &flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
}

func subtable(t *flatbuffers.Table, field int) *flatbuffers.Table {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return nil
	}
	return &flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + offset)}
}

// vector returns the bytes from a vector's first element on.
func vector(t *flatbuffers.Table, field int) []byte {
	return t.Bytes[t.Vector(flatbuffers.UOffsetT(t.Offset(slot(field)))):]
}
