package icd_test

import (
	"errors"
	"testing"

	"github.com/icdlab/icdlab/icd"
)

func TestEveryPublishedCodeParses(t *testing.T) {
	for _, revision := range []icd.Revision{icd.ICD9, icd.ICD10} {
		table := openShared(t, revision)
		for code := range table.All(icd.AnyKind) {
			if !code.WellFormed() {
				continue
			}
			if got, err := icd.Parse(revision, code.Kind(), code.Undotted()); got != code || err != nil {
				t.Errorf("%s as a %s gives %s, %v", code.Undotted(), code.Kind(), got, err)
			}
			if !table.EverBillable(code) {
				continue
			}
			if got, err := icd.Parse(revision, icd.AnyKind, code.String()); got != code || err != nil {
				t.Errorf("%s %s gives %s %s, %v", code.Kind(), code, got.Kind(), got, err)
			}
			if got, _ := icd.Parse(revision, icd.AnyKind, code.Undotted()); revision == icd.ICD10 && got != code {
				t.Errorf("undotted %s %s gives %s %s", code.Kind(), code, got.Kind(), got)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct {
		revision icd.Revision
		raw      string
		want     error
	}{
		{icd.ICD10, " ", icd.ErrEmpty}, {icd.ICD10, "401.9", icd.ErrRevision}, {icd.ICD10, "4019", icd.ErrRevision},
		{icd.ICD9, "I10", icd.ErrRevision}, {icd.ICD9, "4019", icd.ErrAmbiguous}, {icd.ICD9, "8.45", icd.ErrAmbiguous},
	} {
		if _, err := icd.Parse(c.revision, icd.AnyKind, c.raw); !errors.Is(err, c.want) {
			t.Errorf("%q under %s: got %v, want %v", c.raw, c.revision, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{" i10. ", "E8800", "S02.0XXA", "0DTJ4ZZ", "V", "E.", "..", "A00-B99", "38.9"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, raw string, kind uint8) {
		for _, revision := range []icd.Revision{icd.ICD9, icd.ICD10} {
			code, _ := icd.Parse(revision, icd.Kind(kind%3), raw)
			table := icd.Embedded(revision)
			if table.State(code) != icd.Unknown && table.Title(code) == "" {
				t.Errorf("%s is real and has no title", code)
			}
			table.Chapter(code)
			if again, _ := icd.Parse(revision, code.Kind(), code.Undotted()); code.WellFormed() && again != code {
				t.Errorf("%s reads back as %s", code, again)
			}
		}
	})
}
