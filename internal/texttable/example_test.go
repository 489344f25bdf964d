package texttable_test

import (
	"fmt"
	"os"

	"github.com/icdlab/icdlab/internal/texttable"
)

func Example() {
	fmt.Println(texttable.Counted(1200, "note"))
	t := texttable.New(os.Stdout, "Coder", "F1")
	t.AppendRow([]any{"lexical", texttable.Percent(0.5)})
	t.Render()
	// Output:
	// 1,200 notes
	//  Coder    F1
	// ────────────────
	//  lexical  50.00
}
