package evalrun_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun"
)

// jsonLines streams records from text. table.Read does so from a file.
func jsonLines(lines ...string) corpus.Records {
	return corpus.ReadJSONL(strings.NewReader(strings.Join(lines, "\n")), "test.jsonl", corpus.ReadOptions{})
}

func ExampleScore() {
	gold := jsonLines(`{"id":"1","codes":["I10"]}`, `{"id":"2","codes":["E11.9"]}`)
	pred := jsonLines(`{"id":"1","codes":["i10"]}`)
	result, err := evalrun.Score(gold, pred, evalrun.ScoreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Flat.Micro.Precision, result.Flat.Micro.Recall, result.Records.MissingExamples)
	// Output: 1 0.5 [2]
}

func ExampleCompare() {
	gold := jsonLines(`{"id":"1","codes":["I10","E11.9"]}`)
	run := func(codes string) evalrun.SystemRun {
		return evalrun.SystemRun{Records: jsonLines(`{"id":"1","codes":` + codes + `}`)}
	}
	comparison, err := evalrun.Compare(gold, []evalrun.System{
		{Name: "old", Runs: []evalrun.SystemRun{run(`["I10"]`)}},
		{Name: "new", Runs: []evalrun.SystemRun{run(`["I10"]`), run(`["I10","E11.9"]`)}},
	}, evalrun.CompareOptions{})
	if err != nil {
		log.Fatal(err)
	}
	recall := comparison.Systems[1].Scores["flat.micro.recall"]
	fmt.Printf("%.2f ± %.2f, change %+.2f\n", recall.Value, recall.SD, recall.Change.Value)
	// Output: 0.75 ± 0.35, change +0.25
}
