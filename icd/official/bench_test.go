package official_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/icdlab/icdlab/icd/official"
)

// BenchmarkImport turns a codes file into a table folder. Its tenfold size is that of ICD-10-CM.
func BenchmarkImport(b *testing.B) {
	for i, name := range []string{"small", "usual", "tenfold"} {
		b.Run(name, func(b *testing.B) {
			var list strings.Builder
			for n := range []int{100, 7500, 75_000}[i] {
				fmt.Fprintf(&list, "%c%04d   A made-up condition of kind %d\n", 'A'+n/10_000, n%10_000, n)
			}
			dir := b.TempDir()
			b.ReportAllocs()
			for b.Loop() {
				builder := official.NewBuilder()
				if _, err := builder.Read("icd10cm_codes_2026.txt", strings.NewReader(list.String()), 0); err != nil {
					b.Fatal(err)
				}
				builder.AddOutline()
				if _, err := builder.Write(dir); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
