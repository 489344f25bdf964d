package corpus

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/icdlab/icdlab/icd"
)

// Limits on one record, set far above real use.
const (
	MaxRecordBytes = 64 << 20
	MaxCodes       = 10_000
	MaxNesting     = 64
	// MaxColumns bounds a record's scores, and its other keys.
	MaxColumns = 250_000
)

// Errors for what is past those limits.
var (
	ErrLargeRecord = fmt.Errorf("the record is over %d MB", MaxRecordBytes>>20)
	ErrManyCodes   = fmt.Errorf("holds more than %d codes; give a ranking as scores instead", MaxCodes)
)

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
	return UniqueIDs(name, Produce(func(emit func(Record) error) error {
		at := func(line int, err error) error { return fmt.Errorf("%s:%d: %w", name, line, err) }
		decoder := NewDecoder(options)
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 256<<10), MaxRecordBytes)
		line := 0
		for lines.Scan() {
			line++
			text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))) // of files pasted together
			if len(text) == 0 {
				continue
			}
			record, err := decoder.decodeLine(text, line)
			if err != nil {
				return at(line, cmp.Or(lines.Err(), err)) // the line may be the stump of a cut-off file
			}
			if err := emit(record); err != nil {
				return err
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			return at(line+1, fmt.Errorf("%w; write one record a line", ErrLargeRecord))
		} else if err != nil {
			return at(line+1, err)
		}
		if line, err := decoder.Labels.Finish(); err != nil {
			return at(line, err)
		}
		return nil
	}))
}

func (d *Decoder) decodeLine(text []byte, line int) (Record, error) {
	if !d.options.SkipText && !utf8.Valid(text) {
		return Record{}, errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	object, quotedText := cutText(text)
	record, invalid, err := checkAndDecode(d, object, line)
	if err = cmp.Or(invalid, err); err == nil && quotedText != nil && !d.options.SkipText {
		record.Text, err = unquoteText(quotedText)
	}
	return record, err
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
