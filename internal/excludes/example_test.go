package excludes_test

import (
	"fmt"

	"github.com/icdlab/icdlab/internal/excludes"
)

func ExampleReach() {
	diabetes := excludes.NewReach("E11.9")
	diabetes.Add([]string{"E08-E10", "O24.4", "P7"})
	for _, code := range []string{"E10.9", "O24.1", "P70.2", "I10"} {
		other := excludes.NewReach(code)
		fmt.Println(code, diabetes.Names(&other))
	}
	// Output:
	// E10.9 true
	// O24.1 true
	// P70.2 true
	// I10 false
}
