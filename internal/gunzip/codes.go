package gunzip

import "math/bits"

// An entry says what the next bits of the input mean. From the lowest bit up, it holds
// how many to consume (8 bits), how many of those are the Huffman code itself (4),
// its kind (4) and a base value (16). The zero entry is an unused code.
type entry uint32

const (
	literal entry = 1 << (12 + iota)
	match
	link // to a second table, for a code that is longer than the first one's index
	endOfBlock
)

const symbolBits, distanceBits, longestCode = 11, 10, 15

func (e entry) width() uint { return uint(e & 63) }

// value adds the extra bits that follow the code to the base.
func (e entry) value(bits uint64) uint {
	return uint(e>>16) + uint(bits&(1<<e.width()-1)>>(e>>8&15))
}

func (e entry) follow(bits uint64, indexBits uint) uint {
	return uint(e>>16) + uint(bits&(1<<longestCode-1)>>indexBits)
}

// codes are a block's two Huffman codes, with room for all second tables.
type codes struct {
	symbols   [4 << symbolBits]entry
	distances [2 << distanceBits]entry
}

func symbolMeaning(symbol int) entry {
	switch n := entry(symbol - 257); {
	case symbol < 256:
		return entry(symbol)<<16 | literal
	case symbol == 256:
		return endOfBlock
	case n < 8:
		return (3+n)<<16 | match
	case n < 28:
		return (3+(4+n%4)<<(n/4-1))<<16 | match | (n/4 - 1)
	case n == 28:
		return 258<<16 | match
	}
	return 0
}

func distanceMeaning(symbol int) entry {
	switch n := entry(symbol); {
	case n < 4:
		return (1 + n) << 16
	case n < 30:
		return (1+(2+n%2)<<(n/2-1))<<16 | (n/2 - 1)
	}
	return 0
}

// build fills table with the canonical code that gives each symbol its length.
func build(table []entry, indexBits int, lengths []uint8, meaning func(symbol int) entry) error {
	var next [longestCode + 2]int
	for _, length := range lengths {
		if length > 0 {
			next[length+1]++
		}
	}
	for length := 1; length <= longestCode; length++ {
		end := next[length] + next[length+1]
		if next[length+1] = 2 * end; end > 1<<length {
			return errCorrupt
		}
	}
	first := table[:1<<indexBits]
	clear(first)
	used, secondSize := len(first), 1<<(longestCode-indexBits)
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		e := meaning(symbol) + entry(length)<<8 + entry(length)
		part, index, stride := first, int(bits.Reverse16(uint16(next[length]))>>(16-length)), 1<<length
		if next[length]++; int(length) > indexBits {
			head := &first[index%len(first)]
			if *head == 0 {
				*head, used = entry(used)<<16|link, used+secondSize
				clear(table[used-secondSize : used])
			}
			part, index, stride = table[*head>>16:][:secondSize], index>>indexBits, stride>>indexBits
		}
		for ; index < len(part); index += stride {
			part[index] = e
		}
	}
	return nil
}

func (c *codes) use(symbols, distances []uint8) error {
	if err := build(c.symbols[:], symbolBits, symbols, symbolMeaning); err != nil {
		return err
	}
	return build(c.distances[:], distanceBits, distances, distanceMeaning)
}

func (c *codes) useFixed() error {
	lengths := make([]uint8, 0, 320)
	for _, run := range [][2]int{{144, 8}, {112, 9}, {24, 7}, {8, 8}, {32, 5}} {
		for range run[0] {
			lengths = append(lengths, uint8(run[1]))
		}
	}
	return c.use(lengths[:288], lengths[288:])
}

// readDynamic reads the lengths of a block's own codes, which are themselves Huffman-coded.
func (c *codes) readDynamic(in *input) error {
	symbols, distances, given := in.take(5)+257, in.take(5)+1, in.take(4)+4
	var own [19]uint8
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:given] {
		own[symbol] = uint8(in.take(3))
	}
	var table [1 << 7]entry
	if err := build(table[:], 7, own[:], symbolMeaning); err != nil {
		return err
	}
	lengths := make([]uint8, 0, 512)
	for len(lengths) < symbols+distances {
		e := table[in.peek(7)]
		in.take(e.width())
		length, repeats := uint8(e>>16), 1
		switch {
		case e == 0 || length == 16 && len(lengths) == 0:
			return errCorrupt
		case length == 16:
			length, repeats = lengths[len(lengths)-1], 3+in.take(2)
		case length == 17:
			length, repeats = 0, 3+in.take(3)
		case length == 18:
			length, repeats = 0, 11+in.take(7)
		}
		for range repeats {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) > symbols+distances || symbols > 286 || distances > 30 {
		return errCorrupt
	}
	return c.use(lengths[:symbols], lengths[symbols:])
}
