package table

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
)

// ReadCodes reads a list of codes, such as --targets or --labels names: one a
// line, or separated by commas or semicolons. A # starts a comment.
func ReadCodes(path string, revision icd.Revision) ([]icd.Code, error) {
	file, err := files.OpenText(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var codes []icd.Code
	labels := corpus.NewLabelReader(revision)
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, corpus.MaxRecordBytes)
	for line := 1; lines.Scan(); line++ {
		text, _, _ := strings.Cut(lines.Text(), "#")
		for raw := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",; \t", r) }) {
			if codes, err = labels.Append(codes, icd.AnyKind, raw, false, line); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, line, err)
			}
		}
	}
	return codes, lines.Err()
}
