package icd

import "testing"

// BenchmarkFirstLookup times what the first question about a diagnosis costs.
func BenchmarkFirstLookup(b *testing.B) {
	for b.Loop() {
		embeddedTree(System{ICD10, Diagnosis}).Search("I10")
	}
}
