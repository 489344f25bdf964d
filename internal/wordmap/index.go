package wordmap

import "hash/maphash"

var seed = maphash.MakeSeed()

// An Index numbers texts of any length, such as ids, in the order in which they are added.
// The zero Index is empty and ready to use.
type Index struct {
	hashes Map
	texts  []string
}

// Find returns text's number.
func (x *Index) Find(text string) (number int, found bool) {
	_, number, found = x.find(text)
	return number, found
}

// Add returns text's number, and whether it had that already.
func (x *Index) Add(text string) (number int, repeated bool) {
	word, number, repeated := x.find(text)
	if !repeated {
		number, x.texts = len(x.texts), append(x.texts, text)
		x.hashes.Put(word, int32(number))
	}
	return number, repeated
}

func (x *Index) find(text string) (Word, int, bool) {
	for word := Word(maphash.String(seed, text)); ; word++ { // on from a hash that another text has
		if number, taken := x.hashes.Get(word); !taken || x.texts[number] == text {
			return word, int(number), taken
		}
	}
}
