// Package wordmap maps texts of up to eight bytes, as ICD codes are, to numbers.
// Reading a corpus looks up millions of codes, and this takes a third of a Go map's time.
package wordmap

import "math/bits"

// A Word is a short text in one integer. It is never 0.
type Word uint64

// Of returns text as a Word, or false if it is empty, too long, or holds
// a control character or anything but ASCII. The top bit of each byte is left free.
func Of(text string) (Word, bool) {
	if len(text) == 0 || len(text) > 8 {
		return 0, false
	}
	var word Word
	for i := range len(text) {
		if text[i]-' ' >= 0x80-' ' {
			return 0, false
		}
		word = word<<8 | Word(text[i])
	}
	return word, true
}

// A Map is an open-addressing hash table. The zero Map is empty and ready to use.
type Map struct {
	slots []slot // a power of two, at most half of them used
	used  int
}

type slot struct {
	word  Word
	value int32
}

// find returns the slot that holds word, or the free one where it belongs.
func (m *Map) find(word Word) *slot {
	high, low := bits.Mul64(uint64(word), 0x9E3779B97F4A7C15)
	for i := high ^ low; ; i++ {
		if s := &m.slots[i&uint64(len(m.slots)-1)]; s.word == word || s.word == 0 {
			return s
		}
	}
}

// Get returns word's value.
func (m *Map) Get(word Word) (int32, bool) {
	if m.slots == nil {
		return 0, false
	}
	s := m.find(word)
	return s.value, s.word != 0
}

// Put sets word's value.
func (m *Map) Put(word Word, value int32) {
	if 2*m.used >= len(m.slots) {
		old := m.slots
		m.slots = make([]slot, max(2*len(old), 64))
		for _, s := range old {
			if s.word != 0 {
				*m.find(s.word) = s
			}
		}
	}
	s := m.find(word)
	if s.word == 0 {
		m.used++
	}
	*s = slot{word, value}
}

// Clone returns a copy of m.
func (m *Map) Clone() Map { return Map{append([]slot(nil), m.slots...), m.used} }
