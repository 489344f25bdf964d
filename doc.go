// Package icdlab generates synthetic discharge summaries for rare ICD codes,
// benchmarks ICD coders, and replays cached model replies offline.
//
// The command is cmd/icdlab. The library is in the packages below: start with
// metrics to score predictions, evalrun/coder to write a coder, and pipeline to
// run a whole experiment.
package icdlab
