package audit_test

import (
	"fmt"
	"log"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/generate/audit"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

func Example() {
	table := icd.Embedded(icd.ICD10)
	index, err := lexical.NewIndex(table, lexical.Options{})
	if err != nil {
		log.Fatal(err)
	}
	note := corpus.Record{Text: "No pneumonia. Her mother had gout. Hypertension is treated with amlodipine."}
	for _, code := range []string{"J18.9", "M10.9", "I10", "N17.9"} {
		note.Codes = append(note.Codes, icd.MustParse(icd.ICD10, code))
	}
	findings := audit.New(table, index).Labels(note)
	for _, code := range note.Codes {
		fmt.Println(code, findings[code].Verdict)
	}
	// Output:
	// J18.9 negated
	// M10.9 family
	// I10 supported
	// N17.9 absent
}
