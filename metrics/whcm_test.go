package metrics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/metrics"
)

func TestARecordWithTooManyPairsIsRefused(t *testing.T) {
	var family []icd.Code
	for i := range 2002 {
		code, err := icd.Parse(icd.ICD10, icd.Diagnosis, fmt.Sprintf("S72.%04d", i))
		if err != nil {
			t.Fatal(err)
		}
		family = append(family, code)
	}
	_, err := metrics.Score([][]icd.Code{nil, family[:1001]}, [][]icd.Code{nil, family[1001:]}, metrics.Options{})
	if err == nil || !strings.Contains(err.Error(), "position 2 has over 1000000 pairs") {
		t.Errorf("got %v", err)
	}
}
