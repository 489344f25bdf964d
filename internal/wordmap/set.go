package wordmap

import "strings"

// SetOf returns the words of a list that white space parts.
func SetOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
