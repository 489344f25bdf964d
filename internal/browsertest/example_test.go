package browsertest_test

import (
	"testing"

	"github.com/icdlab/icdlab/internal/browsertest"
)

func ExampleOpen() {
	var t *testing.T // a test's own
	page := browsertest.Open(t, `data:text/html,<button onclick="this.innerText='Saved'">Save</button>`)
	page.Click("button")
	page.Expect("button", "Saved")
}
