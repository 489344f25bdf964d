// Icdlab generates synthetic discharge summaries for rare ICD codes, benchmarks
// ICD coders and replays cached generations offline.
package main

import (
	"os"

	"github.com/icdlab/icdlab/internal/cli"
)

func main() { os.Exit(cli.Main()) }
