package table

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// A cell is one value of a table, in any file format. The zero cell is empty.
type cell struct {
	form  form
	text  string
	items []cell // of a list
}

// A form says how a file stored a value, and so whether a code's zeros can be trusted.
type form uint8

const (
	typed    form = iota // text, known to be text
	unquoted             // text in a CSV file, which may have been a number on the way
	number               // a number, in its shortest spelling
	list
	literal // JSON, as written
)

// A row is one line of a table, with the meaning of its columns.
type row struct {
	*layout
	cells []cell
	// scores holds the values of a matrix's score columns. The row's reader may keep it.
	scores []float64
	line   int
}

// isTotal finds the row of sums that spreadsheets put below a table.
func (r row) isTotal() bool {
	id := r.value(r.id)
	return strings.EqualFold(id, "total") || strings.EqualFold(id, "totals") || strings.EqualFold(id, "grand total")
}

func numberCell(value float64, bits int) cell {
	if math.IsNaN(value) {
		return cell{}
	}
	return cell{form: number, text: strconv.FormatFloat(value, 'f', -1, bits)}
}

func integerCell(value int64) cell { return cell{form: number, text: strconv.FormatInt(value, 10)} }

func booleanCell(value bool) cell { return cell{form: literal, text: strconv.FormatBool(value)} }

func jsonCell(value gjson.Result) cell {
	switch value.Type {
	case gjson.Null:
		return cell{}
	case gjson.String:
		return cell{text: value.Str}
	}
	return cell{form: literal, text: value.Raw}
}

// value returns the trimmed text of a row's column, or "" if it is absent or marked as missing.
func (r row) value(column int) string {
	if column == absent {
		return ""
	}
	return present(r.cells[column].text)
}

// present trims text, and blanks it if it stands for no value.
func present(text string) string {
	if text = strings.TrimSpace(text); IsMissing(text) {
		return ""
	}
	return text
}

// IsMissing reports whether text is what pandas, R, SQL or Excel write for no value.
func IsMissing(text string) bool {
	switch text {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", `\N`, "-":
		return true
	}
	return false
}

// Identifier returns an id as it was before pandas made its column a float, or an
// error if a spreadsheet has rounded it.
func Identifier(text string) (string, error) {
	text = strings.TrimSpace(text)
	if whole, fraction, _ := strings.Cut(text, "."); allDigits(whole) && fraction == "0" {
		return whole, nil
	}
	if mantissa, exponent, ok := strings.Cut(text, "E+"); ok && allDigits(exponent) && strings.Trim(mantissa, "0123456789.,") == "" {
		digits := strings.NewReplacer(".", "", ",", "").Replace(mantissa)
		if power, _ := strconv.Atoi(exponent); len(digits) > power && strings.Trim(digits[power+1:], "0") == "" {
			return digits[:power+1], nil
		}
		return "", errors.New("the id " + text + " was rounded by a spreadsheet; save ids as text")
	}
	return text, nil
}

func allDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// splitCodes appends the codes in text: one, or a list as people, Python, NumPy, R or SQL write it.
func splitCodes(codes []string, text string) ([]string, error) {
	if whole, fraction, ok := strings.Cut(text, ","); ok && len(fraction) <= 2 && allDigits(whole) && allDigits(fraction) {
		return nil, errors.New(text + " is ambiguous: it may be two codes, or one with a decimal comma; save codes as text, with dots, and separate them with semicolons")
	}
	if strings.HasPrefix(text, "c(") {
		text = text[1:]
	}
	for part := range strings.FieldsFuncSeq(text, endsCode) {
		part = present(part)
		switch {
		case part == "":
		case part == "...":
			return nil, errors.New("the list was shortened with ... when it was printed; write it out whole")
		case !strings.ContainsFunc(part, unicode.IsSpace):
			codes = append(codes, part)
		default:
			words := strings.Fields(part)
			if leadingCodes(words) < len(words) {
				return nil, errors.New("the cell holds words; keep only codes in it, and move titles to a column of their own")
			}
			codes = append(codes, words...)
		}
	}
	return codes, nil
}

func endsCode(r rune) bool {
	switch r {
	case ',', ';', '|', '\n', '\r', '\t', '[', ']', '{', '}', '(', ')', '\'', '"', '‘', '’', '“', '”':
		return true
	}
	return false
}

// leadingCodes counts the words at the start that are codes rather than prose.
func leadingCodes(words []string) int {
	for i, word := range words {
		// A few PCS codes, such as GZHZZZZ, have no digit.
		if !hasDigit(word) && !(len(word) == 7 && strings.Contains(strings.ToUpper(word), "ZZ")) {
			return i
		}
	}
	return len(words)
}
