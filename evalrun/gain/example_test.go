package gain_test

import (
	"context"
	"fmt"
	"log"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/evalrun/gain"
)

func ExampleMeasureFiles() {
	settings := gain.Settings{Train: "testdata/corpus.jsonl", Test: "testdata/corpus.jsonl", Add: []string{"testdata/notes.jsonl"}}
	result, err := gain.MeasureFiles(context.Background(), corpus.ReadOptions{}, gain.Options{Settings: settings})
	if err != nil {
		log.Fatal(err)
	}
	for _, system := range result.Systems[1:] {
		fmt.Printf("%s: %+.2f\n", system.Name, system.In(evalrun.SubsetTargets)["flat.macro.f1"].Change.Value)
	}
	// Output:
	// notes: +1.00
	// notes (no closing list): +0.50
}
