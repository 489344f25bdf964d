package search

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// A splitter finds the stems of one wording after another. Neighbouring titles
// differ mostly in their last words, so it goes on from where two part.
type splitter struct {
	postings *postings
	wordIDs  map[string]int // saves stemming a word twice; noStem for a word to skip
	text     string
	words    []word
}

const noStem = -1

// A word is the id of a stem, and the index after it in its text.
type word struct{ id, end int }

// split returns the words of text, which are valid until the next call.
func (s *splitter) split(text string) []word {
	shared := 0
	for shared < min(len(text), len(s.text)) && text[shared] == s.text[shared] {
		shared++
	}
	at := strings.LastIndexByte(text[:shared], ' ') + 1
	for len(s.words) > 0 && s.words[len(s.words)-1].end > at {
		s.words = s.words[:len(s.words)-1]
	}
	for spelling := range strings.FieldsFuncSeq(text[at:], endsWord) {
		at += strings.Index(text[at:], spelling) + len(spelling)
		if id := s.idOf(spelling); id != noStem {
			s.words = append(s.words, word{id, at})
		}
	}
	s.text = text
	return s.words
}

func (s *splitter) idOf(spelling string) int {
	id, known := s.wordIDs[spelling]
	if !known {
		id = noStem
		if stem := stem(spelling); stem != "" {
			id = s.postings.id(stem)
		}
		s.wordIDs[spelling] = id
	}
	return id
}

func endsWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// stem returns "" for the words that only join others, and those that say that nothing more is known.
func stem(word string) string {
	switch word = strings.ToLower(word); word {
	case "an", "and", "by", "due", "for", "in", "nos", "of", "on", "or", "s", "the", "to", "unspecified":
		return ""
	case "ii":
		return "2"
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
