package sharedtest_test

import (
	"testing"

	"github.com/icdlab/icdlab/internal/sharedtest"
)

func ExamplePath() {
	var t *testing.T // a test's own, which ends here on a machine without the data
	t.Log("reading", sharedtest.Path(t, "corpora", "codiesp-en-dev.jsonl"))
}
