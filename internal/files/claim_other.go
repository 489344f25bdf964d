//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package files

import (
	"os"
	"runtime"
)

// A run claims its draft by keeping it open: Windows neither removes nor renames an open file.

func createClaimed(folder, pattern string) (*os.File, error) { return os.CreateTemp(folder, pattern) }

func removeUnclaimed(path string) {
	if runtime.GOOS == "windows" {
		os.Remove(path)
	}
}

func renameClaimed(file *os.File, path string) error {
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
