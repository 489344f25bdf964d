package corpus_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/icdlab/icdlab/bench/madeup"
	"github.com/icdlab/icdlab/corpus"
)

func BenchmarkReadJSONL(b *testing.B) {
	madeup.LongNotes(b, func(b *testing.B, records []corpus.Record) {
		var file []byte
		for _, record := range records {
			file, _ = record.AppendLine(file)
		}
		for b.Loop() {
			read := corpus.ReadJSONL(bytes.NewReader(file), "corpus", corpus.ReadOptions{})
			if err := corpus.Each(read, func(corpus.Record) error { return nil }); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkWriteFile(b *testing.B) {
	madeup.LongNotes(b, func(b *testing.B, records []corpus.Record) {
		path := filepath.Join(b.TempDir(), "corpus.jsonl")
		for b.Loop() {
			if err := corpus.WriteFile(path, corpus.Stream(records)); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkDescribe(b *testing.B) {
	madeup.LongNotes(b, func(b *testing.B, records []corpus.Record) {
		for b.Loop() {
			if _, err := corpus.Describe(corpus.Stream(records), func(int) string { return "all" }); err != nil {
				b.Fatal(err)
			}
		}
	})
}
