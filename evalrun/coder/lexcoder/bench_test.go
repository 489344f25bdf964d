package lexcoder

import (
	"testing"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
)

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		build(b, Setup{})
	}
}

func BenchmarkFit(b *testing.B) {
	train := corpus.Stream(codiesp(b, "train"))
	for b.Loop() {
		build(b, Setup{Train: train, Kind: icd.Diagnosis})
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
			codeText(b, c, note.Text)
		}
	}
}
