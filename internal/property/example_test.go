package property_test

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/icdlab/icdlab/internal/property"
)

func ExampleCheck() {
	var t *testing.T // a test's own
	property.Check(t, func(t *rapid.T) {
		n := rapid.Int().Draw(t, "n")
		if back, err := strconv.Atoi(strconv.Itoa(n)); err != nil || back != n {
			t.Fatalf("%d came back as %d: %v", n, back, err)
		}
	})
}
