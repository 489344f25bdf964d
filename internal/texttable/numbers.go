package texttable

import (
	"strconv"

	"github.com/dustin/go-humanize"
)

// Grouped returns n with commas between its thousands.
func Grouped(n int) string { return humanize.Comma(int64(n)) }

// Counted returns n with its noun, as in "1 note" or "1,200 notes".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Grouped(n) + " " + noun
}

// Percent returns a fraction as a score is printed: in percent, with two decimals and no % sign.
func Percent(fraction float64) string { return strconv.FormatFloat(100*fraction, 'f', 2, 64) }
