package files

import (
	"encoding/json"
	"fmt"
	"io"
	"unsafe"
)

// MaxTextBytes limits the files that are read whole: configs and templates.
const MaxTextBytes = 16 << 20

// ReadText returns the whole text at path.
func ReadText(path string) (string, error) { return ReadTextUpTo(path, MaxTextBytes) }

// ReadTextUpTo is [ReadText] with another limit, a whole number of megabytes.
func ReadTextUpTo(path string, maxBytes int) (string, error) {
	file, err := OpenText(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := ReadAll(file, maxBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// ReadAll returns what is left of r, unless that is over maxBytes.
func ReadAll(r io.Reader, maxBytes int) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, int64(maxBytes)+1))
	if err == nil && len(text) > maxBytes {
		return "", fmt.Errorf("the file is over %d MB; is it the right one?", maxBytes>>20)
	}
	return unsafe.String(unsafe.SliceData(text), len(text)), err // nothing else holds text, and a copy would double its cost
}

// WriteText creates the file at path with the given text.
func WriteText(path, text string) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// EncodeJSON writes value as indented JSON.
func EncodeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// WriteJSON creates the file at path with value as indented JSON.
func WriteJSON(path string, value any) error {
	return Write(path, func(w io.Writer) error { return EncodeJSON(w, value) })
}

// ReadJSON decodes the file at path into value. Its limit is far above
// the largest that WriteJSON is given: a review's thousand notes.
func ReadJSON(path string, value any) error {
	text, err := ReadTextUpTo(path, 256<<20)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
