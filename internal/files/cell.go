package files

import "strings"

// Cell returns users' text in a form that a spreadsheet won't run as a formula.
func Cell(text string) string {
	if text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		return "'" + text
	}
	return text
}
