package files

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// An Output is a file in the making. Only its owner can read it, and nothing
// stands at its path until Commit.
type Output struct {
	*bufio.Writer
	path       string
	file       stagingFile
	compressor io.WriteCloser
}

// A stagingFile holds an output until it is whole.
type stagingFile interface {
	io.WriteCloser
	replace(path string) error
}

// Create starts the file at path, with its folders, compressed if path ends in
// .gz or .zst. Callers defer Discard.
func Create(path string) (*Output, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil && isRegular(target) {
		path = target
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return nil, fmt.Errorf("%s is a folder; name a file to write", path)
	}
	out := &Output{path: path}
	if path == Standard || err == nil && !info.Mode().IsRegular() {
		out.file, err = newHeldStream()
	} else {
		out.file, err = newDraft(path)
	}
	if err != nil {
		return nil, fmt.Errorf("can't write %s: %w", path, err)
	}
	var sink io.Writer = out.file
	switch extension(path) {
	case ".gz":
		out.compressor = gzip.NewWriter(sink)
		sink = out.compressor
	case ".zst":
		out.compressor, _ = zstd.NewWriter(sink) // fails only on bad options
		sink = out.compressor
	}
	out.Writer = bufio.NewWriterSize(sink, 256<<10)
	return out, nil
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Commit puts the file in place.
func (o *Output) Commit() error {
	defer o.Discard()
	err := o.Flush()
	if err == nil && o.compressor != nil {
		err = o.compressor.Close()
	}
	if err == nil {
		err = o.file.replace(o.path)
	}
	if err != nil {
		return fmt.Errorf("can't write %s: %w", o.path, err)
	}
	return nil
}

// Discard drops the file unless it was committed.
func (o *Output) Discard() { o.file.Close() }

// Write creates the file at path from what fill writes, or nothing if fill fails.
func Write(path string, fill func(io.Writer) error) error {
	out, err := Create(path)
	if err != nil {
		return err
	}
	defer out.Discard()
	if err := fill(out); err != nil {
		return err
	}
	return out.Commit()
}

// Same reports whether two paths name one existing regular file or folder.
func Same(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil || !first.Mode().IsRegular() && !first.IsDir() {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
