package lexical_test

import (
	"fmt"
	"log"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

func ExampleIndex_Find() {
	index, err := lexical.NewIndex(icd.Embedded(icd.ICD10), lexical.Options{Kind: icd.Diagnosis})
	if err != nil {
		log.Fatal(err)
	}
	note := "No pneumonia. Her mother had gout. Hypertension is treated with amlodipine."
	for _, m := range index.Find(note) {
		fmt.Println(m.Code, m.Context, m.In(note))
	}
	// Output:
	// J18.9 negated pneumonia
	// M10.9 family gout
	// I10 affirmed Hypertension
}
