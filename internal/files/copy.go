package files

import (
	"io"
	"os"
)

// Copy copies a file or a folder. The bytes stay as they are.
func Copy(source, target string) error {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return os.CopyFS(target, os.DirFS(source))
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	// Under its own name, a .gz file would be compressed a second time.
	draft := target + ".copy"
	if err := Write(draft, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	}); err != nil {
		return err
	}
	return os.Rename(draft, target)
}
