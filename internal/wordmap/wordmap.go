// Package wordmap looks up words, codes and ids. Reading a corpus looks up millions
// of codes, and a Go map keyed by strings would take most of that time.
package wordmap

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A Word is a key, usually a text of up to eight bytes.
type Word uint64

// Of returns text as a Word, or false if it is empty, too long, or holds
// a zero byte or anything but ASCII. The top bit of each byte is left free.
func Of(text string) (Word, bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var word Word
	n := len(text)
	switch { // overlapping loads, since a loop of varying length is slow
	case n == 0 || n > 8:
		return 0, false
	case n < 4:
		word = Word(text[0]) | Word(text[n/2])<<(n/2*8) | Word(text[n-1])<<((n-1)*8)
	default:
		word = four(text) | four(text[n-4:])<<((n-4)*8)
	}
	padded := word | ones<<(n*8)
	return word, (padded|(padded-ones))&tops == 0
}

func four(text string) Word {
	_ = text[3]
	return Word(text[0]) | Word(text[1])<<8 | Word(text[2])<<16 | Word(text[3])<<24
}

// String returns the text that [Of] made w from.
func (w Word) String() string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(w))[:(bits.Len64(uint64(w))+7)/8])
}

// A Map is an open-addressing hash table. The zero Map is empty and ready to use.
//
// Entries stay in the order of arrival. The commonest words come early, so they
// lie together in the cache and keep the first choice of slot.
type Map struct {
	slots   []int32 // one more than a place in entries, or 0; a power of two of them
	entries []entry
}

type entry struct {
	word  Word
	value int32
}

func home(word Word) int {
	high, low := bits.Mul64(uint64(word), 0x9E3779B97F4A7C15)
	return int(high ^ low)
}

// Get returns word's value.
func (m *Map) Get(word Word) (int32, bool) {
	for i := home(word); len(m.slots) > 0; i++ {
		slot := m.slots[i&(len(m.slots)-1)]
		if slot == 0 {
			break
		}
		if e := m.entries[slot-1]; e.word == word {
			return e.value, true
		}
	}
	return 0, false
}

// Put adds a word that m lacks.
func (m *Map) Put(word Word, value int32) {
	unplaced := len(m.entries)
	if 3*unplaced >= len(m.slots) {
		m.slots, unplaced = make([]int32, max(2*len(m.slots), 64)), 0
		m.entries = slices.Grow(m.entries, len(m.slots)/3+1-len(m.entries))
	}
	m.entries = append(m.entries, entry{word, value})
	for mask := len(m.slots) - 1; unplaced < len(m.entries); unplaced++ {
		i := home(m.entries[unplaced].word)
		for m.slots[i&mask] != 0 {
			i++
		}
		m.slots[i&mask] = int32(unplaced + 1)
	}
}

// Clone returns a copy of m.
func (m *Map) Clone() Map { return Map{slices.Clone(m.slots), slices.Clone(m.entries)} }
