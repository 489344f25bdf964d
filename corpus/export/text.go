package export

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A tokenizer prepares text as a trainer does: words in lower case, a space
// between them, and none that is only a number.
type tokenizer struct {
	// unicode makes words of any letters, digits and underscores, as Python's \w does.
	// Otherwise they are of ASCII letters and digits.
	unicode bool
	// sentences puts each sentence on a line, and drops words of underscores alone.
	sentences bool
}

type class uint8

const (
	gap class = iota
	digit
	underscore
	letter
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range rune(len(classes)) {
		classes[r] = classOf(r)
	}
	return classes
}()

func classOf(r rune) class {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsNumber(r):
		return digit
	case r == '_':
		return underscore
	}
	return gap
}

// appendWords appends the prepared text, and returns the number of its words.
func (t tokenizer) appendWords(out []byte, text string) (_ []byte, words int) {
	least := underscore
	if t.sentences {
		least = letter
	}
	separator := byte(' ')
	for at := 0; at < len(text); {
		start, best := len(out), gap
		if words > 0 {
			out = append(out, separator)
		}
		for c := letter; c != gap && at < len(text); best = max(best, c) {
			if b := text[at]; b < utf8.RuneSelf {
				at++
				if c = asciiClasses[b]; c == letter {
					b |= 'a' - 'A'
				} else if c == underscore && !t.unicode {
					c = gap
				}
				if c != gap {
					out = append(out, b)
				}
				continue
			}
			r, size := utf8.DecodeRuneInString(text[at:])
			if at, c = at+size, gap; t.unicode {
				if c = classOf(r); c != gap {
					out = utf8.AppendRune(out, unicode.ToLower(r))
				}
			}
		}
		if best < least {
			out = out[:start]
		} else {
			words, separator = words+1, ' '
		}
		if t.sentences && at < len(text) && text[at] <= ' ' && strings.IndexByte(".!?", text[at-1]) >= 0 {
			separator = '\n'
		}
	}
	return out, words
}
