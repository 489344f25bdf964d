// Package digits recognises numbers that must stay text, such as codes and ids.
package digits

// All reports whether text is one or more ASCII digits.
func All(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}
