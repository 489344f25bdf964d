package mimic_test

import (
	"context"
	"fmt"

	"github.com/icdlab/icdlab/corpus/mimic"
)

func ExampleImport() {
	report, err := mimic.Import(context.Background(), mimic.Options{Release: mimic.IV, Dir: "testdata"}, "-")
	fmt.Println(report.Ledger, err)
	// Output:
	// {"id":"1","patient":"7","split":"train","codes":["I10","E11.9"]}
	// [label rows read: 2] <nil>
}
