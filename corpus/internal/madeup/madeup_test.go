package madeup

import "fmt"

func ExampleRecords() {
	record := Records(2)[1]
	fmt.Println(record.ID, (len(record.Text)+500)/1000, "KB")
	// Output: 20000001 10 KB
}
