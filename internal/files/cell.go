package files

import "strings"

// Cell returns users' text in a form that a spreadsheet won't run as a formula.
func Cell(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// FromCell undoes [Cell].
func FromCell(cell string) string {
	if strings.HasPrefix(cell, "'") && isFormula(cell) {
		return cell[1:]
	}
	return cell
}

// isFormula looks past apostrophes, so that FromCell can tell the user's from its own.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0
}
