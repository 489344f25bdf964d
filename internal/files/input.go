// Package files opens inputs and creates outputs the same way for every
// command: compressed by extension, private, and whole or not at all.
package files

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Uncompressed returns path without a .gz or .zst at its end.
func Uncompressed(path string) string {
	if ext := extension(path); ext == ".gz" || ext == ".zst" {
		return path[:len(path)-len(ext)]
	}
	return path
}

type readCloser struct {
	io.Reader
	io.Closer
}

// Open returns the bytes at path, decompressed if it ends in .gz or .zst.
// Standard input and pipes give the same bytes each time they are opened.
func Open(path string) (io.ReadCloser, error) {
	raw, file, err := openRaw(path)
	if err != nil {
		return nil, err
	}
	var unpacked io.Reader
	release := func() { file.Close() }
	switch extension(path) {
	case ".gz":
		unpacked, err = gzip.NewReader(bufio.NewReaderSize(raw, 256<<10))
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(raw); err == nil {
			unpacked, release = decoder, func() { decoder.Close(); file.Close() }
		}
	default:
		return readCloser{raw, file}, nil
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, damaged(err))
	}
	return newReadAhead(fullReads{explained{unpacked}}, release), nil
}

// OpenAt is [Open] for formats that are not read from front to back.
func OpenAt(path string) (*io.SectionReader, io.Closer, error) {
	if Uncompressed(path) == path {
		return openRaw(path)
	}
	unpacked, err := Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer unpacked.Close()
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	limit := MaxUnpacked(info.Size(), 1<<30)
	kept, closer, err := keep(path, io.LimitReader(unpacked, limit+1))
	if err == nil && kept.Size() > limit {
		closer.Close()
		return nil, nil, fmt.Errorf("%s unpacks to over %d MB; unpack it first, if it is the right file", path, limit>>20)
	}
	return kept, closer, err
}

// MaxUnpacked returns how far a file of the given size may grow when it must be
// unpacked whole: a hundredfold, which no real table nears, or else to least.
func MaxUnpacked(size, least int64) int64 { return max(100*size, least) }

// pipes holds what was read from each input that can't be read twice.
var pipes = struct {
	sync.Mutex
	kept map[string]*io.SectionReader
}{kept: map[string]*io.SectionReader{}}

func openRaw(path string) (*io.SectionReader, io.Closer, error) {
	if path == Standard {
		return openPipe(path)
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return nil, nil, fmt.Errorf("%s is a folder; name a file to read", path)
	} else if err == nil && !info.Mode().IsRegular() {
		return openPipe(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	if info, err = file.Stat(); err != nil {
		file.Close()
		return nil, nil, err
	}
	return io.NewSectionReader(file, 0, info.Size()), file, nil
}

func openPipe(path string) (*io.SectionReader, io.Closer, error) {
	pipes.Lock()
	defer pipes.Unlock()
	kept, err := pipes.kept[path], error(nil)
	if kept == nil {
		pipe := os.Stdin
		if path != Standard {
			if pipe, err = os.Open(path); err != nil {
				return nil, nil, err
			}
			defer pipe.Close()
		}
		if kept, _, err = keep(path, pipe); err != nil {
			return nil, nil, err
		}
		pipes.kept[path] = kept
	}
	return io.NewSectionReader(kept, 0, kept.Size()), io.NopCloser(nil), nil
}

// keep copies source to a file that lasts until it is closed.
func keep(path string, source io.Reader) (*io.SectionReader, io.Closer, error) {
	file, err := nameless(os.TempDir())
	if err != nil {
		return nil, nil, err
	}
	size, err := io.Copy(file, source)
	if err != nil {
		file.Close()
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return io.NewSectionReader(file, 0, size), file, nil
}

// explained adds the remedy to a decompressor's errors.
type explained struct{ io.Reader }

func (r explained) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	return fmt.Errorf("the compressed file is cut off or damaged (%v); copy or download it again", err)
}

// OpenText is [Open] for text, which a byte-order mark may declare to be UTF-8 or UTF-16.
func OpenText(path string) (io.ReadCloser, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(bufio.NewReaderSize(file, 64<<10), unicode.BOMOverride(transform.Nop))
	return readCloser{fullReads{text}, file}, nil
}

// fullReads fills each buffer that it is given. A bufio.Scanner searches its whole line
// again after each read, which takes quadratic time if reads are as short as a decoder's.
type fullReads struct{ io.Reader }

func (r fullReads) Read(p []byte) (size int, err error) {
	for n := 0; err == nil && size < len(p); size += n {
		n, err = r.Reader.Read(p[size:])
	}
	return size, err
}
