package distinct

import (
	"fmt"
	"slices"
)

func ExampleInOrder() {
	codes := []string{"I10", "E11.9", "I10"}
	fmt.Println(InOrder(slices.Repeat(codes, 100)), InOrder(codes))
	// Output: [I10 E11.9] [I10 E11.9]
}
