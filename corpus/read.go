package corpus

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/wordmap"
)

// Limits on one record, set far above real use.
const (
	MaxRecordBytes = 64 << 20
	MaxCodes       = 10_000
	MaxNesting     = 64
)

// Records is a stream of records. It ends after its first error.
type Records = iter.Seq2[Record, error]

// ReadOptions say how to read a file's records.
type ReadOptions struct {
	// Revision is that of the file's codes. The default is ICD-10.
	Revision icd.Revision
	// Predictions tolerates stray codes of the other revision, which models invent.
	Predictions bool
	// SkipText leaves Text empty, for callers that need labels only.
	SkipText bool
	// Notify, if set, gets what the user should know about a file that is no error.
	Notify func(message string)
}

// ReadJSONL streams the JSON Lines in r. Errors start with name and the line.
func ReadJSONL(r io.Reader, name string, options ReadOptions) Records {
	return UniqueIDs(name, func(yield func(Record, error) bool) {
		fail := func(line int, err error) { yield(Record{}, fmt.Errorf("%s:%d: %w", name, line, err)) }
		decoder := NewDecoder(options)
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 1<<20), MaxRecordBytes)
		line := 0
		for lines.Scan() {
			line++
			if !options.SkipText && !utf8.Valid(lines.Bytes()) {
				fail(line, cmp.Or(lines.Err(), errors.New("the text is not UTF-8; save the file as UTF-8")))
				return
			}
			object, quotedText := cutText(bytes.TrimSpace(lines.Bytes()))
			if object == "" {
				continue
			}
			record, invalid, err := checkAndDecode(decoder, object, line)
			if invalid != nil {
				err = cmp.Or(lines.Err(), invalid) // the line may be the stump of a cut-off file
			} else if err == nil && quotedText != nil && !options.SkipText {
				record.Text, err = unquoteText(quotedText)
			}
			if err != nil {
				fail(line, err)
				return
			}
			if !yield(record, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			fail(line+1, fmt.Errorf("the record is over %d MB; write one record a line", MaxRecordBytes>>20))
		} else if err != nil {
			fail(line+1, err)
		} else if line, err := decoder.Labels.Finish(); err != nil {
			fail(line, err)
		}
	})
}

// longLine is the size from which a line, such as a row of scores, is worth two processors.
const longLine = 64 << 10

// checkAndDecode returns the error of CheckJSON or else the result of Decode.
func checkAndDecode(decoder *Decoder, object string, line int) (record Record, invalid, err error) {
	if record.Line = line; decoder.decodePlain(object, &record) {
		return record, nil, nil
	}
	if len(object) < longLine {
		if invalid = CheckJSON(object); invalid == nil {
			record, err = decoder.Decode(object, line)
		}
		return record, invalid, err
	}
	checked := make(chan error)
	go func() { checked <- CheckJSON(object) }()
	record, err = decoder.Decode(object, line) // of invalid JSON, wrong but harmless
	return record, <-checked, err
}

// CheckJSON returns an error that says why object can't be given to a [Decoder].
func CheckJSON(object string) error {
	if strings.Count(object, "[")+strings.Count(object, "{") > MaxNesting && nestsTooDeeply(object) {
		return fmt.Errorf("the record nests more than %d deep; flatten it", MaxNesting)
	}
	if gjson.Valid(object) {
		return nil
	}
	if strings.Contains(object, "NaN") || strings.Contains(object, "Infinity") {
		return errors.New("not valid JSON, which has no NaN or Infinity; leave such values out")
	}
	return errors.New("not valid JSON; write one whole object a line")
}

func nestsTooDeeply(object string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(object) && depth <= MaxNesting; i++ {
		switch b := object[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '[' || b == '{':
			depth++
		case b == ']' || b == '}':
			depth--
		}
	}
	return depth > MaxNesting
}

// UniqueIDs passes records on, and fails at an id that the file called name repeats.
func UniqueIDs(name string, records Records) Records {
	return func(yield func(Record, error) bool) {
		var ids wordmap.Index
		var lines []int
		for record, err := range records {
			if first, repeated := ids.Add(record.ID); repeated && err == nil {
				err = fmt.Errorf("%s:%d: id %q repeats line %d; give each record its own id, or merge the two", name, record.Line, record.ID, lines[first])
			}
			if !yield(record, err) || err != nil {
				return
			}
			lines = append(lines, record.Line)
		}
	}
}

// Collect reads a whole stream.
func Collect(records Records) ([]Record, error) {
	var all []Record
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		all = append(all, record)
	}
	return all, nil
}

// Stream returns a slice's records as a stream.
func Stream(records []Record) Records {
	return func(yield func(Record, error) bool) {
		for _, record := range records {
			if !yield(record, nil) {
				return
			}
		}
	}
}
