// Icdlab generates synthetic discharge summaries for rare ICD codes, benchmarks
// ICD coders and replays cached generations offline.
package main

import (
	"os"

	"github.com/icdlab/icdlab/internal/cli"
)

// heapFloor is never touched, so it takes no memory. It keeps the collector, which runs whenever
// the heap has doubled, from taking a quarter of a short or streaming command's time.
var heapFloor []byte

func main() {
	heapFloor = make([]byte, 24<<20)
	os.Exit(cli.Main())
}
