package lexical

import (
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
)

// Support is what a note says about one code. Each list is in the order of the text, and of every context.
type Support struct {
	// Own are mentions of the code itself, or of a code under it.
	Own []Mention
	// Broader name the condition but not all of the code's detail, such as its side or stage.
	Broader []Mention
	// Siblings are mentions of other codes of the category.
	Siblings []Mention
}

// Support returns what text says about each of codes, in their order.
//
// Since it knows what to look for, it is more tolerant than [Index.Find]: a
// title's words may stand anywhere in one sentence, and a minor one may be missing.
func (ix *Index) Support(text string, codes []icd.Code) []Support {
	supports := make([]Support, len(codes))
	var profiles []*profile
	tallies := make([]mannerTally, len(codes))
	ix.match(text, func(m *matcher) {
		if profiles == nil {
			for _, code := range codes {
				profiles = append(profiles, ix.profiles.Get(code, m.newProfile))
			}
		}
		for i, p := range profiles {
			s := &supports[i]
			known := len(s.Own)
			if m.support(s, p); p.manner.at != 0 {
				m.checkManner(s, p, known, &tallies[i])
			}
		}
	})
	for i, tally := range tallies {
		tally.settle(&supports[i])
	}
	return supports
}

// A profile is a code with the wordings of its title, each rarest word first.
type profile struct {
	code, family icd.Code
	stem         string // the code without its encounter, or its approach and device
	wordings     [][]concept
	side         concept
	mirror       icd.Code // the same code on the other side
	manner       manner
}

func (m *matcher) newProfile(code icd.Code) *profile {
	ix := m.ix
	p := &profile{code: code, family: code.Family(), stem: essence(code)}
	p.manner = ix.mannerOf(code, p.stem)
	titled := code
	if isPCS(code) {
		titled, _ = icd.Parse(icd.ICD10, icd.Procedure, p.stem)
	} else if parent, ok := ix.table.Parent(code); ok && hasEncounter(code) {
		titled = parent
	}
	title := ix.table.Title(titled)
	for _, w := range m.parse(title, false) {
		words := slices.Clone(w.words)
		for _, side := range []concept{ix.left, ix.right, ix.bilateral} {
			if i := slices.Index(words, side); i >= 0 && len(words) > 1 {
				p.side, words = side, slices.Delete(words, i, i+1)
			}
		}
		slices.SortStableFunc(words, func(a, b concept) int { return int(1000 * (ix.rarity[b] - ix.rarity[a])) })
		p.wordings = append(p.wordings, words)
	}
	if p.side != 0 {
		mirrored := otherSide.Replace(ix.table.Title(code))
		for _, leaf := range ix.table.Leaves(p.family) {
			if leaf != code && ix.table.Title(leaf) == mirrored {
				p.mirror = leaf
			}
		}
	}
	return p
}

var otherSide = strings.NewReplacer("left", "right", "right", "left", "Left", "Right", "Right", "Left")

// essence returns as much of a code as notes usually spell out.
func essence(code icd.Code) string {
	text := code.String()
	switch {
	case isPCS(code):
		return text[:min(len(text), 4)]
	case hasEncounter(code):
		return strings.TrimRight(text[:7], "X.")
	}
	return text
}

// Expected mentions count from a lower score than unexpected ones.
const plausible = 0.08

func (m *matcher) support(s *Support, p *profile) {
	var own, broader, sibling positions
	for i := range m.hits {
		h := &m.hits[i]
		if h.Code.Family() != p.family || h.Traits[traitCoveredByKin] != 0 {
			continue
		}
		switch {
		case strings.HasPrefix(h.Code.String(), p.stem):
			if h.at&own == 0 && m.standsForItself(h) {
				s.Own, own = append(s.Own, h.Mention), own|h.at
			}
		case h.Score < Likely:
		case strings.HasPrefix(p.stem, h.Stated.String()):
			broader |= h.at
		default:
			sibling |= h.at
		}
	}
	if own == 0 {
		for _, words := range p.wordings {
			if m.at[words[0]] != 0 {
				if own = m.scattered(s, p, words, sibling); own != 0 {
					break
				}
			}
		}
	}
	if (broader|sibling)&^own == 0 {
		return
	}
	for i := range m.hits {
		switch h := &m.hits[i]; {
		case h.Code.Family() != p.family || h.Score < Likely || h.at&^own == 0 || strings.HasPrefix(h.Code.String(), p.stem):
		case strings.HasPrefix(p.stem, h.Stated.String()):
			s.Broader = append(s.Broader, h.Mention)
		default:
			s.Siblings = append(s.Siblings, h.Mention)
		}
	}
}

// standsForItself rules out a hit that is part of another condition's name, as
// hypertension is of pulmonary hypertension. A history of it is still a mention.
func (m *matcher) standsForItself(h *hit) bool {
	if h.Traits[traitCovered] != 0 {
		return !slices.ContainsFunc(m.hits, func(other hit) bool {
			return h.at&^other.at == 0 && h.at != other.at && other.Score >= Likely && other.Traits[traitStatus] == 0 &&
				other.Code.Kind() == h.Code.Kind() && other.Code.String()[0] == h.Code.String()[0]
		})
	}
	return h.Score >= plausible || !h.loose
}

// scattered looks for a title's words anywhere in the window, adds what it finds
// to s, and returns the tokens that it used. It leaves alone those that a sibling explains.
func (m *matcher) scattered(s *Support, p *profile, words []concept, sibling positions) positions {
	const enough = 0.7
	anchors := m.at[words[0]]
	if free := anchors &^ sibling; free != 0 {
		anchors = free
	}
	anchor := anchors & -anchors
	tokens := m.sentence.tokens
	context := tokens[anchor.first()].state.context()
	at, found, total := anchor, m.ix.rarity[words[0]], m.ix.rarity[words[0]]
	for _, word := range words[1:] {
		total += m.ix.rarity[word]
		if bit := m.nearest(m.at[word], at); bit != 0 {
			if c := tokens[bit.first()].state.context(); c != context && context == Affirmed {
				context = c
			}
			at, found = at|bit, found+m.ix.rarity[word]
		}
	}
	share := float64(found / total)
	if share < enough || at&^sibling == 0 || len(words) == 1 && m.explained(at) {
		return 0
	}
	list, code := &s.Own, p.code
	if p.side != 0 {
		switch side := m.nearest(m.sides&at.within(termReach), at); {
		case side&m.at[p.side] != 0:
			at |= side
		case side == 0 || side&m.at[m.ix.bilateral] != 0 && p.side == m.ix.bilateral:
			list = &s.Broader
		case side&m.at[m.ix.bilateral] != 0:
			at |= side
		case p.mirror != icd.Code{}:
			list, code, at = &s.Siblings, p.mirror, at|side
		default:
			return 0
		}
	}
	gap := (at.hull() &^ at & m.content).count()
	*list = append(*list, Mention{Span: m.spanOf(at), Code: code, Stated: code, Context: context, Topic: m.section.Topic,
		Score: share * share * 0.8 / (1 + 0.1*float64(gap))})
	return at
}

// explained reports whether the tokens at belong to a longer, likely mention.
func (m *matcher) explained(at positions) bool {
	return slices.ContainsFunc(m.hits, func(h hit) bool { return at&^h.at == 0 && at != h.at && h.Score >= Likely })
}
