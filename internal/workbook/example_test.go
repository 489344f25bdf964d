package workbook_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xuri/excelize/v2"

	"github.com/icdlab/icdlab/internal/workbook"
)

func ExampleOpen() {
	dir, _ := os.MkdirTemp("", "workbook")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "empty.xlsx")
	excelize.NewFile().SaveAs(path)

	book, err := workbook.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer book.Close()
	fmt.Println(book.GetSheetList())
	// Output: [Sheet1]
}
