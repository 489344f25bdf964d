package lexical_test

import (
	"testing"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

func BenchmarkNewIndex(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := lexical.NewIndex(icd.Embedded(icd.ICD10), lexical.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
