// Package gunzip reads gzip files (RFC 1952 and 1951) faster than Go's libraries do.
//
// Unpacking the notes is most of the time of a MIMIC import. The libraries take
// their input a byte at a time, so as never to read past a stream's end; a whole
// file needs no such care, and is taken here a word at a time.
package gunzip

import (
	"compress/gzip"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

const (
	// Both sizes are powers of two, so that a mask can stand in for a bounds check.
	inputSize, outputSize = 1 << 17, 1 << 18
	windowSize            = 1 << 15
	// slack lets a load or a copy run over its end.
	slack = 512
	// blockHeaderSize is more than any block's header takes.
	blockHeaderSize = 1024
)

var errCorrupt = errors.New("invalid compressed data")

// A Reader unpacks every member of a gzip file, and verifies their checksums.
type Reader struct {
	input
	header gzip.Reader
	// step does the next piece of work, and sets the one after it.
	step func() error
	err  error

	final  bool
	stored int
	codes
	// out holds history from oldest on, and bytes yet to be delivered from next to filled.
	out                  [outputSize + slack]byte
	oldest, next, filled int
	checksum, size       uint32
}

// NewReader reads the first header from source.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{input: input{source: source}}
	if err := r.startMember(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.next == r.filled {
		if r.err != nil {
			return 0, r.err
		}
		if r.filled >= outputSize-slack {
			copy(r.out[:], r.out[r.filled-windowSize:r.filled])
			r.oldest, r.next, r.filled = max(0, r.oldest-r.filled+windowSize), windowSize, windowSize
		}
		if r.err = r.require(blockHeaderSize); r.err == nil {
			r.err = r.step()
		}
		if r.overrun() { // what was decoded came from padding
			r.filled, r.err = r.next, io.ErrUnexpectedEOF
		}
		r.checksum = crc32.Update(r.checksum, crc32.IEEETable, r.out[r.next:r.filled])
		r.size += uint32(r.filled - r.next)
	}
	n := copy(p, r.out[r.next:r.filled])
	r.next += n
	return n, nil
}

// startMember returns io.EOF if there is no other.
func (r *Reader) startMember() error {
	r.checksum, r.size, r.oldest, r.final, r.step = 0, 0, r.filled, false, r.startBlock
	return r.header.Reset(&r.input)
}

func (r *Reader) endMember() error {
	r.align()
	var trailer [8]byte
	if _, err := io.ReadFull(&r.input, trailer[:]); err != nil {
		return io.ErrUnexpectedEOF
	}
	if binary.LittleEndian.Uint32(trailer[:]) != r.checksum || binary.LittleEndian.Uint32(trailer[4:]) != r.size {
		return gzip.ErrChecksum
	}
	return r.startMember()
}

func (r *Reader) startBlock() error {
	if r.final {
		return r.endMember()
	}
	r.final, r.step = r.take(1) == 1, r.decode
	switch r.take(2) {
	case 0:
		r.take(r.count % 8)
		r.stored, r.step = r.take(16), r.copyStored
		if r.take(16) != r.stored^0xffff {
			return errCorrupt
		}
		r.align()
		return nil
	case 1:
		return r.useFixed()
	case 2:
		return r.readDynamic(&r.input)
	}
	return errCorrupt
}

func (r *Reader) copyStored() error {
	if r.stored == 0 {
		r.step = r.startBlock
		return nil
	}
	n, err := r.input.Read(r.out[r.filled:min(r.filled+r.stored, outputSize)])
	if r.filled, r.stored = r.filled+n, r.stored-n; err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

// decode unpacks a block until it ends, the input runs low or the output is full.
func (r *Reader) decode() (err error) {
	const inMask, outMask = inputSize - 1, outputSize - 1
	bits, count, at, to := r.bits, r.count, uint(r.at), uint(r.filled)
	last := uint(r.end + 8)
	if !r.ended {
		last = uint(r.end - 32)
	}
	for at <= last && to < outputSize-slack {
		// After this there are 56 bits or more: enough for three literals, or for a length and a distance.
		bits |= binary.LittleEndian.Uint64(r.in[at&inMask:][:8:8]) << (count & 63)
		at, count = at+(63-count)>>3, count|56
		e := r.symbols[bits&(1<<symbolBits-1)]
		if e&literal != 0 {
			r.out[to&outMask], to, bits, count = byte(e>>16), to+1, bits>>e.width(), count-e.width()
			if e = r.symbols[bits&(1<<symbolBits-1)]; e&literal != 0 {
				r.out[to&outMask], to, bits, count = byte(e>>16), to+1, bits>>e.width(), count-e.width()
				if e = r.symbols[bits&(1<<symbolBits-1)]; e&literal != 0 {
					r.out[to&outMask], to, bits, count = byte(e>>16), to+1, bits>>e.width(), count-e.width()
					continue
				}
			}
			bits |= binary.LittleEndian.Uint64(r.in[at&inMask:][:8:8]) << (count & 63)
			at, count = at+(63-count)>>3, count|56
		}
		if e&match == 0 {
			if e&link != 0 {
				e = r.symbols[e.follow(bits, symbolBits)%uint(len(r.symbols))]
			}
			if e&literal != 0 {
				r.out[to&outMask], to, bits, count = byte(e>>16), to+1, bits>>e.width(), count-e.width()
				continue
			}
			if e&match == 0 {
				if bits, count, r.step = bits>>e.width(), count-e.width(), r.startBlock; e&endOfBlock == 0 {
					err = errCorrupt
				}
				break
			}
		}
		length := e.value(bits)
		bits, count = bits>>e.width(), count-e.width()
		if e = r.distances[bits&(1<<distanceBits-1)]; e&link != 0 {
			e = r.distances[e.follow(bits, distanceBits)%uint(len(r.distances))]
		}
		distance := e.value(bits)
		bits, count = bits>>e.width(), count-e.width()
		if distance-1 >= to-uint(r.oldest) { // an unused code gives the distance 0
			err = errCorrupt
			break
		}
		end := to + length
		if distance >= 16 {
			for {
				chunk := [16]byte(r.out[(to-distance)&outMask:][:16:16])
				*(*[16]byte)(r.out[to&outMask:][:16:16]) = chunk
				if to += 16; to >= end {
					break
				}
			}
		} else {
			for ; to < end; to++ {
				r.out[to&outMask] = r.out[(to-distance)&outMask]
			}
		}
		to = end
	}
	r.bits, r.count, r.at, r.filled = bits, count, int(at), int(to)
	return err
}
