package lexcoder

import (
	"testing"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/sharedtest"
)

func codiesp(t testing.TB, split string) []corpus.Record {
	path := sharedtest.Path(t, "corpora", "codiesp-en-"+split+".jsonl")
	notes, err := corpus.Collect(table.Read(path, corpus.ReadOptions{Revision: icd.ICD10}))
	if err != nil {
		t.Fatal(err)
	}
	return notes
}

func build(t testing.TB, s Setup) *mentionCoder {
	s.Table = icd.Embedded(icd.ICD10)
	c, err := New(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return c.(*mentionCoder)
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		build(b, Setup{})
	}
}

func BenchmarkFit(b *testing.B) {
	train := corpus.Stream(codiesp(b, "train"))
	for b.Loop() {
		build(b, Setup{Train: train})
	}
}

func BenchmarkCode(b *testing.B) {
	c, notes, size := build(b, Setup{}), codiesp(b, "train"), 0
	for _, note := range notes {
		size += len(note.Text)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, note := range notes {
			if _, err := c.Code(b.Context(), note); err != nil {
				b.Fatal(err)
			}
		}
	}
}
