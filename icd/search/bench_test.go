package search_test

import (
	"testing"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/icd/search"
)

// BenchmarkSearch builds an index, and asks it for 1, 100 and 1,000 rankings.
func BenchmarkSearch(b *testing.B) {
	for i, name := range []string{"small", "usual", "tenfold"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				index := search.New(icd.Embedded(icd.ICD10))
				for range []int{1, 100, 1000}[i] {
					if _, err := index.Search("acute on chronic systolic heart failure", icd.Diagnosis, 20); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
