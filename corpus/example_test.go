package corpus_test

import (
	"fmt"
	"strings"

	"github.com/icdlab/icdlab/corpus"
)

func ExampleReadJSONL() {
	file := strings.NewReader(`{"id": 1, "split": "val", "codes": ["e119", "I10", "I10."]}`)
	err := corpus.Each(corpus.ReadJSONL(file, "gold.jsonl", corpus.ReadOptions{}), func(record corpus.Record) error {
		line, err := record.AppendLine(nil)
		fmt.Print(string(line))
		return err
	})
	fmt.Println(err)
	// Output:
	// {"id":"1","split":"dev","codes":["E11.9","I10"]}
	// <nil>
}
