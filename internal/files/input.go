// Package files opens inputs and creates outputs the same way for every
// command: compressed by extension, private, and whole or not at all.
package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// Open returns the bytes at path, decompressed if it ends in .gz or .zst.
func Open(path string) (io.ReadCloser, error) {
	if path == Standard {
		return io.NopCloser(os.Stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var unpacked io.ReadCloser
	switch extension(path) {
	case ".gz":
		unpacked, err = gzip.NewReader(file)
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(file); err == nil {
			unpacked = decoder.IOReadCloser()
		}
	default:
		return file, nil
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, damaged(err))
	}
	return readCloser{explained{unpacked}, func() error { return errors.Join(unpacked.Close(), file.Close()) }}, nil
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
	return readCloser{transform.NewReader(file, unicode.BOMOverride(transform.Nop)), file.Close}, nil
}
