package wordmap_test

import (
	"fmt"

	"github.com/icdlab/icdlab/internal/wordmap"
)

func ExampleIndex() {
	var ids wordmap.Index
	for _, id := range []string{"20001", "20002", "20001"} {
		fmt.Println(ids.Add(id))
	}
	// Output:
	// 0 false
	// 1 false
	// 0 true
}

func ExampleSetOf() {
	sides := wordmap.SetOf("left right")
	fmt.Println(sides["left"], sides["upper"])
	// Output: true false
}
