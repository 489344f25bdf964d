package seeded_test

import (
	"fmt"

	"github.com/icdlab/icdlab/internal/seeded"
)

// Prompts and label sets rest on these numbers, so they must never change.
func Example() {
	fmt.Println(seeded.Hash(1, "note", "20001"), seeded.Rand(1, "note", "20001").IntN(1000))
	// Output: 6205698028534750013 134
}
