package files

import (
	"fmt"
	"io"
)

// MaxTextBytes limits the files that are read whole: configs, templates and single replies.
const MaxTextBytes = 16 << 20

// ReadText returns the whole text at path.
func ReadText(path string) (string, error) {
	file, err := OpenText(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxTextBytes+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > MaxTextBytes {
		return "", fmt.Errorf("%s is over %d MB; is it the right file?", path, MaxTextBytes>>20)
	}
	return string(text), nil
}

// WriteText creates the file at path with the given text.
func WriteText(path, text string) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
