//go:build linux || darwin || freebsd || netbsd || openbsd

package files

import (
	"os"
	"syscall"
)

// A run claims its draft with a lock, which the system lifts when the run dies.

func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func createClaimed(folder, pattern string) (*os.File, error) {
	for {
		file, err := os.CreateTemp(folder, pattern)
		if err != nil {
			return nil, err
		}
		// Another run may clear the file before it is locked. On a disk without locks, no run clears anything.
		if lock(file) != syscall.EWOULDBLOCK && isRegular(file.Name()) {
			return file, nil
		}
		file.Close()
	}
}

func removeUnclaimed(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if lock(file) == nil {
		os.Remove(path)
	}
}

func renameClaimed(file *os.File, path string) error { return os.Rename(file.Name(), path) }
