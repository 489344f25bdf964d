package files

import (
	"fmt"
	"os"
	"path/filepath"
)

// spoolMemory is how much a Spool holds before it writes to disk.
const spoolMemory = 16 << 20

// A Spool keeps bytes out of memory until they are needed again. Its file has
// no name, so no note is left behind even if the process is killed.
type Spool struct {
	folder  string
	file    *temporary
	flushed int64
	pending []byte
}

// An Extent says where bytes lie in a Spool.
type Extent struct {
	Offset int64
	Size   int
}

// NewSpool returns a Spool on the disk of the output path, or in the
// temporary folder if there is no such path. Callers defer Close.
func NewSpool(beside string) *Spool {
	folder := filepath.Dir(beside)
	if info, err := os.Stat(beside); beside == "" || beside == Standard || err == nil && !info.Mode().IsRegular() {
		folder = os.TempDir()
	}
	return &Spool{folder: folder}
}

// Add stores a copy of data.
func (s *Spool) Add(data []byte) (Extent, error) {
	if len(s.pending)+len(data) > spoolMemory {
		if err := s.flush(); err != nil {
			return Extent{}, fmt.Errorf("can't write a temporary file in %s: %w", s.folder, err)
		}
	}
	extent := Extent{s.flushed + int64(len(s.pending)), len(data)}
	s.pending = append(s.pending, data...)
	return extent, nil
}

func (s *Spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = nameless(s.folder); err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.pending)
	s.flushed, s.pending = s.flushed+int64(len(s.pending)), s.pending[:0]
	return err
}

// Read returns the bytes at extent, in buffer if they fit.
func (s *Spool) Read(buffer []byte, extent Extent) ([]byte, error) {
	if cap(buffer) < extent.Size {
		buffer = make([]byte, extent.Size)
	}
	buffer = buffer[:extent.Size]
	if extent.Offset >= s.flushed {
		copy(buffer, s.pending[extent.Offset-s.flushed:])
		return buffer, nil
	}
	_, err := s.file.ReadAt(buffer, extent.Offset)
	return buffer, err
}

// Close frees the disk space.
func (s *Spool) Close() {
	if s.file != nil {
		s.file.Close()
	}
}
