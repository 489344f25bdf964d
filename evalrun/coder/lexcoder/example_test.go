package lexcoder_test

import (
	"context"
	"fmt"
	"log"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun/coder/lexcoder"
	"github.com/icdlab/icdlab/icd"
)

func Example() {
	ctx := context.Background()
	coder, err := lexcoder.New(ctx, lexcoder.Setup{Table: icd.Embedded(icd.ICD10), Kind: icd.Diagnosis})
	if err != nil {
		log.Fatal(err)
	}
	note := corpus.Record{Text: "Known CKD, now stage 4 chronic kidney disease. No fever."}
	prediction, err := coder.Code(ctx, note)
	if err != nil {
		log.Fatal(err)
	}
	for _, code := range prediction.Codes {
		fmt.Println(code, prediction.Evidence[code][0].In(note.Text))
	}
	// Output: N18.4 stage 4 chronic kidney disease
}
