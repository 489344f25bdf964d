// Package lexical reads clinical notes without a model. It splits them into
// sections, sentences and words, finds the ICD codes that they mention, and
// says whether each mention is affirmed, negated, a relative's or hypothetical.
//
// Every range is in bytes of the text as given, and every function takes time
// linear in the text, whatever it holds.
package lexical

// A Span is the byte range [Start, End) of a text. It converts to corpus.Span.
type Span struct{ Start, End int }

// In returns the part of text that s covers.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// Len returns the number of bytes that s covers.
func (s Span) Len() int { return s.End - s.Start }
