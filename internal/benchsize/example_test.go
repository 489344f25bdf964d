package benchsize_test

import (
	"strings"
	"testing"

	"github.com/icdlab/icdlab/internal/benchsize"
)

func ExampleRun() {
	var b *testing.B // a benchmark's own
	benchsize.Run(b, 10, 1000, func(b *testing.B, words int) {
		note := strings.Repeat("fever ", words)
		for b.Loop() {
			_ = strings.Fields(note)
		}
	})
}
