package corpus

import (
	"bytes"
	"errors"

	"github.com/segmentio/encoding/json"
)

// shortLine is the size under which a line is not worth taking apart.
const shortLine = 256

var textKey = []byte(`"text"`)

// cutText takes the note out of a record's line: rest has "" in its place, and
// quoted is the JSON string that stood there, or nil. A note is most of a
// corpus's bytes, and this way they are walked once, or not at all.
func cutText(line []byte) (rest string, quoted []byte) {
	if len(line) < shortLine || !bytes.Contains(line, textKey) {
		return string(line), nil
	}
	depth := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '"':
			end := stringEnd(line, i)
			if depth == 1 && bytes.Equal(line[i:end], textKey) {
				value, isKey := bytes.CutPrefix(bytes.TrimLeft(line[end:], " "), []byte(":"))
				if start := len(line) - len(bytes.TrimLeft(value, " ")); isKey && start < len(line) && line[start] == '"' {
					end = stringEnd(line, start)
					return string(line[:start]) + `""` + string(line[end:]), line[start:end]
				}
			}
			i = end - 1
		}
	}
	return string(line), nil
}

// stringEnd returns the index after the string that opens at start, or the line's length if it never closes.
func stringEnd(line []byte, start int) int {
	for end := start + 1; ; end++ {
		next := bytes.IndexByte(line[end:], '"')
		if next < 0 {
			return len(line)
		}
		end += next
		if backslashes := end - len(bytes.TrimRight(line[:end], `\`)); backslashes%2 == 0 {
			return end + 1
		}
	}
}

func unquoteText(quoted []byte) (text string, err error) {
	if json.Unmarshal(quoted, &text) != nil {
		return "", errors.New("text: not a valid JSON string; escape its backslashes and control characters")
	}
	return text, nil
}
