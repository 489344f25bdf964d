package evalrun_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/icd"
)

func oracleRecords(t *testing.T, set, file string) []corpus.Record {
	t.Helper()
	records, err := corpus.Collect(table.Read(oraclePath(set, file), corpus.ReadOptions{}))
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func everyScore(t *testing.T) evalrun.ScoreOptions {
	gold := oracleRecords(t, "ranking", "gold.jsonl")
	return evalrun.ScoreOptions{
		ScoreSettings: evalrun.ScoreSettings{CI: true, Resamples: 50, ByKind: true, Threshold: new(0.75)},
		Train:         corpus.Stream(gold[:20]), TargetCodes: gold[0].Codes,
	}
}

func TestAResultSurvivesJSON(t *testing.T) {
	want := scoreOracle(t, "ranking", icd.ICD10, everyScore(t))
	want.Details = nil
	var got evalrun.Result
	data, err := json.Marshal(want)
	if decodeInto(t, data, err, &got); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestTheFirstResultFormatStillPrints(t *testing.T) {
	var result evalrun.Result
	data, err := os.ReadFile(filepath.Join("testdata", "result-v1.json"))
	decodeInto(t, data, err, &result)
	var text strings.Builder
	if err := result.Print(&text); err != nil || result.Format != 1 || !strings.Contains(text.String(), "63.16") {
		t.Errorf("%v; format %d; no CoPHE F1 of 63.16 in\n%s", err, result.Format, &text)
	}
}

func TestTheOrderOfRecordsChangesNoByte(t *testing.T) {
	gold, pred := oracleRecords(t, "ranking", "gold.jsonl"), oracleRecords(t, "ranking", "pred.jsonl")[7:]
	for i := range gold {
		gold[i].Patient = fmt.Sprint(i % 40)
	}
	var results []string
	for _, reverse := range [][]corpus.Record{nil, pred, gold} {
		slices.Reverse(reverse)
		result, err := evalrun.Score(corpus.Stream(gold), corpus.Stream(pred), everyScore(t))
		if err != nil {
			t.Fatal(err)
		}
		data, _ := json.Marshal(result)
		results = append(results, string(data))
	}
	if len(slices.Compact(results)) > 1 {
		t.Error("the results differ")
	}
}

func TestAPatientsRecordsAreResampledTogether(t *testing.T) {
	width := func(copies int, byPatient bool) float64 {
		var sides [2][]corpus.Record
		for side, file := range []string{"gold.jsonl", "pred.jsonl"} {
			for i, record := range slices.Repeat(oracleRecords(t, "icd10", file)[:100], copies) {
				if byPatient {
					record.Patient = record.ID
				}
				record.ID = fmt.Sprint(i)
				sides[side] = append(sides[side], record)
			}
		}
		result, err := evalrun.Score(corpus.Stream(sides[0]), corpus.Stream(sides[1]), evalrun.ScoreOptions{ScoreSettings: evalrun.ScoreSettings{CI: true, Resamples: 200}})
		if err != nil {
			t.Fatal(err)
		}
		return result.Intervals["flat.micro.f1"].High - result.Intervals["flat.micro.f1"].Low
	}
	if once, grouped, apart := width(1, true), width(9, true), width(9, false); grouped != once || apart > once/2 {
		t.Errorf("widths: %v for one copy, %v for nine a patient, %v for nine apart", once, grouped, apart)
	}
}

func TestRecordsInMemoryMayNotRepeatAnID(t *testing.T) {
	once := oracleRecords(t, "icd10", "gold.jsonl")[:2]
	twice := append(slices.Clone(once), once[0])
	for _, pair := range [][2][]corpus.Record{{twice, once}, {once, twice}} {
		if _, err := evalrun.Score(corpus.Stream(pair[0]), corpus.Stream(pair[1]), evalrun.ScoreOptions{}); err == nil || !strings.Contains(err.Error(), `repeats the id "d0000"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestComparePrintsACallersColumn(t *testing.T) {
	gold := corpus.Stream(oracleRecords(t, "icd10", "gold.jsonl")[:5])
	comparison, err := evalrun.Compare(gold, []evalrun.System{{Name: "a_1", Runs: []evalrun.SystemRun{{Records: gold}}}}, evalrun.CompareOptions{})
	var stored evalrun.Comparison
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(comparison)
	decodeInto(t, data, err, &stored)
	var text strings.Builder
	cost := evalrun.Column{Title: "Cost", Cells: map[string]string{"a_1": "$2"}}
	err = stored.Print(&text, evalrun.PrintOptions{Markup: evalrun.LaTeX, Statistics: []string{"flat.micro.f1"}, Columns: []evalrun.Column{cost}})
	if want := `a\_1 & 100.0 & 100.00 [100.0, 100.0] & \$2 \\`; err != nil || !strings.Contains(text.String(), want) {
		t.Errorf("%v; no %s in\n%s", err, want, &text)
	}
}
