package madeup_test

import (
	"fmt"

	"github.com/icdlab/icdlab/bench/madeup"
)

func ExampleNotes() {
	note := madeup.Notes(3, 7)[2]
	fmt.Println(note.ID, len(note.Codes))
	// Output: 7-2 12
}
