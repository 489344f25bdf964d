// Package table reads records from the files that users have.
package table

import (
	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/internal/files"
)

// Read streams the records at path. Each iteration opens the file anew.
func Read(path string, options corpus.ReadOptions) corpus.Records {
	return func(yield func(corpus.Record, error) bool) {
		file, err := files.OpenText(path)
		if err != nil {
			yield(corpus.Record{}, err)
			return
		}
		defer file.Close()
		corpus.ReadJSONL(file, path, options)(yield)
	}
}
