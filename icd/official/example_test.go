package official_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/icdlab/icdlab/icd/official"
)

func ExampleBuilder() {
	builder := official.NewBuilder()
	builder.Read("icd10cm_codes_2026.txt", strings.NewReader("R519    Headache, unspecified\n"), 0)
	builder.AddOutline()
	for _, node := range builder.Tree(official.CM10) {
		fmt.Println(node.Code, node.Level)
	}
	// Output:
	// R00-R99 chapter
	// R50-R69 block
	// R51 category
	// R51.9 subcategory
}

func FuzzRead(f *testing.F) {
	f.Add("2018_I9gem.txt", "25000 E119 10000\n")
	f.Add("icd10pcs_codes_2026.txt", "0DTJ4ZZ Resection\n")
	f.Add("2021.xml", "<ICD10CM.tabular><chapter><desc>A (A00-B99)</desc><section><desc>B (A00-A09)</desc><diag><name>A00</name></diag></section></chapter></ICD10CM.tabular>")
	f.Fuzz(func(t *testing.T, name, text string) {
		builder := official.NewBuilder()
		if _, err := builder.Read(name, strings.NewReader(text), 2026); err != nil && !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%v does not name its file", err)
		}
		builder.Tree(official.CM10)
	})
}
