package digits

import "fmt"

func ExampleAll() {
	fmt.Println(All("042"), All("250.00"), All(""))
	// Output: true false false
}
