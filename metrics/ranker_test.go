package metrics

import (
	"errors"
	"testing"

	"github.com/icdlab/icdlab/icd"
)

func TestALargeMatrixIsReadTwice(t *testing.T) {
	codes := []icd.Code{icd.MustParse(icd.ICD10, "I10"), icd.MustParse(icd.ICD10, "E11.9")}
	rows := [][]float64{{0.75, 0.5}, {0.25, 0.125}, {0.875, 1}}
	r := NewRanker(SetsOf([][]icd.Code{codes[:1], codes[:1], codes[1:]}))
	r.room = 10 // for the codes alone
	r.Replay = func(add func(int, []icd.Code, []float64) error) (err error) {
		buffer := make([]float64, 2)
		for record, row := range rows {
			copy(buffer, row)
			err = errors.Join(err, add(record, codes, buffer))
		}
		return err
	}
	if err := r.Replay(r.Add); err != nil || r.rows != nil {
		t.Fatalf("%v; %d rows were kept", err, len(r.rows))
	}
	if threshold, f1, err := r.BestThreshold(Subset{}); threshold != 0.25 || f1 != 0.75 || err != nil {
		t.Errorf("got %v, %v, %v; want 0.25 and 0.75", threshold, f1, err)
	}
	rows = nil // as a pipe is, the second time
	if _, _, err := r.BestThreshold(Subset{}); !errors.Is(err, errReplay) {
		t.Errorf("got %v, want %v", err, errReplay)
	}
}
