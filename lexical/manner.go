package lexical

import (
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
)

// A manner is a procedure's approach or whether a fracture is open. Notes often leave it
// unsaid, so it counts against a code only where they state another.
type manner struct {
	at    int // the character of the code that holds it, or 0 if none does
	twins []icd.Code
}

const (
	approachAt  = 4
	encounterAt = 7
	// The seventh characters of closed fractures, and below each its open counterparts.
	closedFractures    = "ADGKPADGKP"
	openFractures      = "BEHMQCFJNR"
	fractureEncounters = 5
)

// The characters that a word allows.
var (
	approachWords = map[string]string{
		"open": "0", "laparoscopic": "4F", "laparoscopically": "4F", "thoracoscopic": "4", "thoracoscopically": "4",
		"arthroscopic": "4", "arthroscopically": "4", "percutaneous": "34", "percutaneously": "34", "endoscopic": "84F", "endoscopically": "84F",
	}
	fractureWords = map[string]string{"closed": closedFractures, "open": openFractures, "compound": openFractures}
	// After these, the word tells of something else: "open reduction of a fracture".
	otherHeads = formsOf("reduction treatment repair fixation wound injury head dislocation angle")
)

// mannerOf returns code's manner, with the codes that share its stem.
func (ix *Index) mannerOf(code icd.Code, stem string) manner {
	var mn manner
	switch text := code.String(); {
	case isPCS(code) && len(text) > approachAt && text[0] == '0':
		mn.at = approachAt
	case hasEncounter(code) && strings.Contains(closedFractures+openFractures, text[encounterAt:]) &&
		(strings.Contains(ix.table.Title(code), "for closed fracture") || strings.Contains(ix.table.Title(code), "for open fracture")):
		mn.at = encounterAt
	default:
		return mn
	}
	for _, leaf := range ix.table.Leaves(code.Family()) {
		if text := leaf.String(); len(text) > mn.at && strings.HasPrefix(text, stem) {
			mn.twins = append(mn.twins, leaf)
		}
	}
	return mn
}

// instead returns the code most like code that has one of the allowed characters.
func (mn manner) instead(code icd.Code, allowed string) (icd.Code, bool) {
	text := code.String()
	if mn.at == encounterAt { // keep the encounter
		i := strings.IndexByte(closedFractures+openFractures, text[mn.at]) % fractureEncounters
		allowed = allowed[i : i+1]
	}
	for _, sameEnd := range []bool{true, false} {
		for _, c := range []byte(allowed) {
			for _, twin := range mn.twins {
				if other := twin.String(); other[mn.at] == c && (!sameEnd || other[mn.at+1:] == text[mn.at+1:]) {
					return twin, true
				}
			}
		}
	}
	return icd.Code{}, false
}

// statedManner returns the characters that the words around span allow, or "" if they are silent.
func (m *matcher) statedManner(mn manner, span Span) (allowed string) {
	tokens, words := m.sentence.tokens, fractureWords
	if mn.at == approachAt {
		words = approachWords
		// A converted or assisted procedure names an approach that may not be the one to code.
		if slices.ContainsFunc(tokens, func(t token) bool { return t.form == "converted" || t.form == "conversion" || t.form == "assisted" }) {
			return ""
		}
	}
	first := slices.IndexFunc(tokens, func(t token) bool { return t.End > span.Start })
	last := slices.IndexFunc(tokens, func(t token) bool { return t.End >= span.End })
	from := first
	for from > max(first-detailReach, 0) && !(m.commas | m.breaks).has(from) && tokens[from-1].role&(roleStop|roleVerb) == 0 {
		from--
	}
	for i := from; i < min(last+1+detailReach, len(tokens)); i++ {
		if i > last && (m.breaks | m.ands | m.links).has(i) {
			break
		}
		next := ""
		if i+1 < len(tokens) && tokens[i+1].before&^(pauseHyphen|pauseWide) == 0 {
			next = tokens[i+1].form
		}
		t := &tokens[i]
		elsewhere := mn.at == encounterAt && otherHeads()[next] ||
			i > last && !strings.HasSuffix(t.form, "ly") && next != "approach" && next != "technique" && (next != "" || !m.commas.has(i))
		if !elsewhere && t.state.context() == tokens[first].state.context() {
			allowed += words[t.form]
		}
	}
	return allowed
}

// A mannerTally follows what a note states of one code's manner.
type mannerTally struct {
	confirmed bool
	contrary  icd.Code
}

// checkManner moves to the siblings those of s.Own[from:] that state another manner than p's.
func (m *matcher) checkManner(s *Support, p *profile, from int, tally *mannerTally) {
	kept := s.Own[:from]
	for _, mention := range s.Own[from:] {
		allowed, affirmed := m.statedManner(p.manner, mention.Span), mention.Context == Affirmed
		if strings.IndexByte(allowed, p.code.String()[p.manner.at]) >= 0 {
			tally.confirmed = tally.confirmed || affirmed
		} else if allowed != "" {
			if other, ok := p.manner.instead(p.code, allowed); ok {
				mention.Code, mention.Stated = other, other
				if s.Siblings = append(s.Siblings, mention); affirmed {
					tally.contrary = other
				}
				continue
			}
		}
		kept = append(kept, mention)
	}
	s.Own = kept
}

// settle gives the silent mentions to the contrary code, if the note states that one alone:
// after "an open appendectomy", "the appendectomy" is the same.
func (tally mannerTally) settle(s *Support) {
	if tally.contrary == (icd.Code{}) {
		return
	}
	if !tally.confirmed {
		for _, mention := range s.Own {
			mention.Code = tally.contrary
			s.Siblings = append(s.Siblings, mention)
		}
		s.Own = nil
	}
	slices.SortStableFunc(s.Siblings, func(a, b Mention) int { return a.Start - b.Start })
}
