package evalrun

import (
	"strings"
	"testing"

	"github.com/icdlab/icdlab/icd"
)

func FuzzParseFamilies(f *testing.F) {
	f.Add("Our groups\ncode;family\n\nE10;\"diabetes, any\"\r\ne11\tdiabetes\n")
	f.Add("E10\n,,\n401.9,x")
	f.Fuzz(func(t *testing.T, text string) {
		families, err := parseFamilies(strings.NewReader(text), "f.csv", icd.ICD10)
		if err == nil && len(families) == 0 || err != nil && !strings.HasPrefix(err.Error(), "f.csv") {
			t.Fatalf("got %v, %v", families, err)
		}
		for code, name := range families {
			if !code.WellFormed() || name == "" {
				t.Fatalf("accepted %q in the family %q", code, name)
			}
		}
	})
}
