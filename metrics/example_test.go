package metrics_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/metrics"
)

// sets reads one record's ICD-10 codes from each text.
func sets(texts ...string) [][]icd.Code {
	records := make([][]icd.Code, len(texts))
	for i, text := range texts {
		for _, raw := range strings.Fields(text) {
			records[i] = append(records[i], icd.MustParse(icd.ICD10, raw))
		}
	}
	return records
}

func ExampleScore() {
	gold, predicted := sets("I10 E11.9", "J18.9"), sets("I10 E11.65", "J18.9")
	e, err := metrics.Score(gold, predicted, metrics.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("flat %.2f, CoPHE %.2f, in family %.2f\n", e.Flat.Micro.F1, e.CoPHE.Micro.F1, e.WHCM.InFamily)
	for _, cell := range e.Cells() {
		fmt.Println(cell.Gold, cell.Predicted, cell.Count)
	}
	// Output:
	// flat 0.67, CoPHE 0.73, in family 0.33
	// E11.9 E11.65 1
	// I10 I10 1
	// J18.9 J18.9 1
}

func ExampleRanker() {
	gold, codes := metrics.SetsOf(sets("I10", "E11.9 J18.9")), sets("I10 E11.9 J18.9")[0]
	rows := [][]float64{{0.4, 0.2, 0.1}, {0.35, 0.6, 0.3}}
	ranker := metrics.NewRanker(gold)
	for record, scores := range rows {
		if err := ranker.Add(record, codes, scores); err != nil {
			log.Fatal(err)
		}
	}
	threshold, _, err := ranker.BestThreshold(metrics.Subset{}) // in real use, on dev records
	if err != nil {
		log.Fatal(err)
	}
	predicted := new(metrics.Sets)
	for _, scores := range rows {
		predicted.AddAtLeast(threshold, codes, scores)
	}
	e, err := metrics.Evaluate(gold, predicted, metrics.Options{})
	if err == nil {
		err = e.Rank(ranker, []int{2})
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("threshold %v, F1 %.2f, AUC %.2f, R@2 %.2f\n", threshold, e.Flat.Micro.F1, e.Ranking["auc_micro"], e.Ranking["recall_at_2"])
	// Output: threshold 0.3, F1 0.86, AUC 0.89, R@2 0.75
}

func ExampleBootstrap_AddIntervals() {
	gold, predicted := make([][]icd.Code, 200), make([][]icd.Code, 200)
	for i := range gold {
		gold[i], predicted[i] = sets("I10")[0], sets("I10", "E11.9")[i%2]
	}
	e, err := metrics.Score(gold, predicted, metrics.Options{})
	if err == nil {
		err = metrics.Bootstrap{Resamples: 1000, Seed: 1}.AddIntervals(e)
	}
	if err != nil {
		log.Fatal(err)
	}
	f1 := e.Intervals["flat.micro.f1"]
	fmt.Printf("%.1f, from %.1f to %.1f\n", e.Flat.Micro.F1, f1.Low, f1.High)
	// Output: 0.5, from 0.4 to 0.6
}
