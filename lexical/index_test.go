package lexical

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/icdlab/icdlab/icd"
)

func embeddedIndex(revision icd.Revision) func() *Index {
	return sync.OnceValue(func() *Index {
		ix, err := NewIndex(icd.Embedded(revision), Options{})
		if err != nil {
			panic(err)
		}
		return ix
	})
}

var index10, index9 = embeddedIndex(icd.ICD10), embeddedIndex(icd.ICD9)

func describe(text string, mentions []Mention) string {
	var parts []string
	for _, m := range mentions {
		if part := fmt.Sprintf("%s %s %q", m.Code, m.Context, m.In(text)); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ", ")
}

func TestSupport(t *testing.T) {
	const pitfall = "No pneumonia. Her mother had gout. Hypertension is treated with amlodipine."
	for _, c := range []struct{ text, code, own, broader, siblings string }{
		{pitfall, "J18.9", `J18.9 negated "pneumonia"`, "", ""},
		{pitfall, "M10.9", `M10.9 family "gout"`, "", ""},
		{pitfall, "I10", `I10 affirmed "Hypertension"`, "", ""},
		{pitfall, "N17.9", "", "", ""},
		{"She has pulmonary hypertension.", "I10", "", "", ""},
		{"Her left knee is painful.", "M25.562", `M25.562 affirmed "left knee is painful"`, "", ""},
		{"Her left knee is painful.", "M25.561", "", "", `M25.562 affirmed "left knee is painful"`},
		{"Known CKD.", "N18.4", "", `N18.9 affirmed "CKD"`, ""},
		{"CKD stage IV.", "N18.4", `N18.4 affirmed "CKD stage IV"`, "", ""},
		{"We did a laparoscopic appendectomy.", "0DTJ4ZZ", `0DTJ4ZZ affirmed "laparoscopic appendectomy"`, "", ""},
	} {
		s := index10().Support(c.text, []icd.Code{icd.MustParse(icd.ICD10, c.code)})[0]
		got := [3]string{describe(c.text, s.Own), describe(c.text, s.Broader), describe(c.text, s.Siblings)}
		if want := [3]string{c.own, c.broader, c.siblings}; got != want {
			t.Errorf("%s in %q:\n got %q\nwant %q", c.code, c.text, got, want)
		}
	}
}
