package gunzip

import (
	"encoding/binary"
	"io"
)

// input is the compressed file, by the bit or, once aligned, by the byte.
type input struct {
	source io.Reader
	// in holds unread bytes from at to end, and zeros after them once the source has ended.
	in      [inputSize + slack]byte
	at, end int
	ended   bool
	// bits holds count bits from before at, the next one lowest.
	bits  uint64
	count uint
}

// require makes n bytes ready, or all that are left.
func (i *input) require(n int) error {
	if i.ended || i.end-i.at >= n {
		return nil
	}
	kept := int(i.count / 8) // align hands these back
	i.end, i.at = copy(i.in[:], i.in[i.at-kept:i.end]), kept
	for i.end-i.at < n {
		read, err := i.source.Read(i.in[i.end : inputSize-2*blockHeaderSize])
		if i.end += read; err == io.EOF {
			clear(i.in[i.end:])
			i.ended = true
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (i *input) overrun() bool { return i.at-int(i.count/8) > i.end }

func (i *input) peek(n uint) int {
	i.bits |= binary.LittleEndian.Uint64(i.in[i.at:]) << i.count
	i.at, i.count = i.at+int(63-i.count)/8, i.count|56
	return int(i.bits & (1<<n - 1))
}

func (i *input) take(n uint) int {
	value := i.peek(n)
	i.bits, i.count = i.bits>>n, i.count-n
	return value
}

// align drops what is left of the present byte.
func (i *input) align() { i.at, i.bits, i.count = i.at-int(i.count/8), 0, 0 }

func (i *input) Read(p []byte) (int, error) {
	if err := i.require(1); err != nil {
		return 0, err
	}
	if i.at >= i.end {
		return 0, io.EOF
	}
	n := copy(p, i.in[i.at:i.end])
	i.at += n
	return n, nil
}

// ReadByte keeps the library, which reads the headers, from buffering beyond them.
func (i *input) ReadByte() (byte, error) {
	var b [1]byte
	_, err := i.Read(b[:])
	return b[0], err
}
