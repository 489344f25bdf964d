package memo_test

import (
	"fmt"

	"github.com/icdlab/icdlab/internal/memo"
)

func ExampleMap() {
	var lengths memo.Map[string, int]
	measure := func(word string) int {
		fmt.Println("measuring", word)
		return len(word)
	}
	fmt.Println(lengths.Get("gout", measure), lengths.Get("gout", measure))
	// Output:
	// measuring gout
	// 4 4
}
