package lexical

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/icdlab/icdlab/icd"
)

// positions is a set of tokens of a window, one bit each.
type positions uint64

func (p positions) count() int { return bits.OnesCount64(uint64(p)) }
func (p positions) first() int { return bits.TrailingZeros64(uint64(p)) }
func (p positions) last() int  { return bits.Len64(uint64(p)) - 1 }

// hull returns p with the positions between its members.
func (p positions) hull() positions { return 2<<p.last() - 1<<p.first() }

// inner returns the positions whose preceding punctuation lies inside p's hull.
func (p positions) inner() positions { return p.hull() &^ (1 << p.first()) }

// within returns the positions at most n from p's hull.
func (p positions) within(n int) positions { return 2<<min(p.last()+n, 63) - 1<<max(p.first()-n, 0) }

func (p positions) has(i int) bool { return i >= 0 && p&(1<<i) != 0 }

const (
	windowSize = 64
	// termReach is how far a term's words may lie from its rarest.
	termReach = 12
	mostGap   = 4
	// mostHits bounds the work on a window that is packed with terms.
	mostHits = 200
)

// A matcher finds the mentions of one note at a time.
type matcher struct {
	parser
	ix     *Index
	buffer []token

	// The window: a sentence, or part of a long one.
	sentence Sentence
	section  *Section
	opens    bool        // the window is its sentence's first
	at       []positions // by concept
	direct   []positions // by concept, leaving out where it is only implied
	present  []concept
	hits     []hit

	content, modifiers, commas, ands, links, breaks, sides, triggers positions

	pregnancy, newborn bool                // the note has spoken of one
	sideOf             map[concept]concept // the side that the note has given each part, or 0 for several
}

// A hit is a term met in a window.
type hit struct {
	term     *term
	at       positions
	implied  int
	loose    bool
	strength float32
	Mention
}

func newMatcher(ix *Index) *matcher {
	m := &matcher{ix: ix, sideOf: map[concept]concept{}, at: make([]positions, len(ix.concepts)), direct: make([]positions, len(ix.concepts))}
	m.reader = newReader(ix.language, &ix.lexicon)
	return m
}

// match calls visit with each window of text, its hits found.
func (ix *Index) match(text string, visit func(*matcher)) {
	m := ix.matchers.Get().(*matcher)
	m.pregnancy, m.newborn = false, false
	clear(m.sideOf)
	for tokens, section := range m.sentences(text, &m.buffer) {
		m.section = section
		for m.opens = true; len(tokens) > 0; m.opens = false {
			n := windowEnd(tokens)
			m.load(tokens[:n])
			m.findHits()
			visit(m)
			tokens = tokens[n:]
		}
	}
	ix.matchers.Put(m)
}

// windowEnd cuts a long sentence where a term is least likely to stand.
func windowEnd(tokens []token) int {
	if len(tokens) <= windowSize {
		return len(tokens)
	}
	end, best := windowSize, 0
	for i := windowSize; i > windowSize/2; i-- {
		t, strength := &tokens[i], 0
		switch {
		case t.before&(pauseComma|pauseSemicolon) != 0:
			strength = 3
		case t.role&(roleVerb|rolePronoun|roleAnd) != 0:
			strength = 2
		case t.role&(roleStop|roleNumber) != 0 || t.before&pauseWide != 0:
			strength = 1
		}
		if strength > best {
			end, best = i, strength
		}
	}
	return end
}

func (m *matcher) load(tokens []token) {
	for _, c := range m.present {
		m.at[c], m.direct[c] = 0, 0
	}
	m.sentence.tokens, m.present = tokens, m.present[:0]
	m.content, m.modifiers, m.commas, m.ands, m.links, m.breaks, m.sides, m.triggers = 0, 0, 0, 0, 0, 0, 0, 0
	for i := range tokens {
		t, bit := &tokens[i], positions(1)<<i
		for _, c := range t.own {
			m.note(c, bit)
			m.direct[c] |= bit
		}
		for _, c := range t.implied {
			m.note(c, bit)
		}
		if t.cue&cueFamily != 0 {
			for _, c := range m.ix.familyHistory {
				m.note(c, bit)
			}
		}
		switch {
		case t.role&roleAnd != 0:
			m.ands |= bit
		case t.role&roleLink != 0:
			m.links |= bit
		case t.role&(roleModifier|roleVerb) != 0:
			m.modifiers |= bit
		case t.role&roleStop == 0:
			m.content |= bit
		}
		if t.role&roleSide != 0 {
			m.sides |= bit
			m.rememberSide(i)
		}
		if t.before&(pauseComma|pauseColon|pauseOpen) != 0 {
			m.commas |= bit
		}
		if t.before&pauseSemicolon != 0 || t.cue&cueEnds != 0 {
			m.breaks |= bit
		}
		if t.cue != 0 {
			m.triggers |= bit
		}
	}
	m.at[0], m.direct[0] = 0, 0
	seen := func(c concept) bool { return m.at[c] != 0 }
	m.pregnancy = m.pregnancy || slices.ContainsFunc(m.ix.pregnancy, seen)
	m.newborn = m.newborn || slices.ContainsFunc(m.ix.newborn, seen)
}

func (m *matcher) note(c concept, at positions) {
	if m.at[c] == 0 && c != 0 {
		m.present = append(m.present, c)
	}
	m.at[c] |= at
}

func (m *matcher) findHits() {
	m.hits, m.sentence.Mentions = m.hits[:0], m.sentence.Mentions[:0]
	for _, c := range m.present {
		if root := m.ix.roots[c]; root != 0 {
			m.walk(&m.ix.nodes[root], m.at[c].within(termReach))
		}
	}
	m.weighHits()
	for i := range m.hits {
		m.sentence.Mentions = append(m.sentence.Mentions, m.hits[i].Mention)
	}
	if len(m.hits) > 1 {
		slices.SortStableFunc(m.sentence.Mentions, func(a, b Mention) int { return cmp.Compare(a.Start, b.Start) })
	}
}

func (m *matcher) walk(n *node, reach positions) {
	for i := n.firstTerm; i < n.firstTerm+n.termCount; i++ {
		for anchors := m.at[m.ix.terms[i].words[0]]; anchors != 0 && len(m.hits) < mostHits; anchors &= anchors - 1 {
			m.try(i, anchors.first())
		}
	}
	children := m.ix.nodes[n.firstChild : n.firstChild+n.childCount]
	for i := range children {
		if m.at[children[i].word]&reach != 0 {
			m.walk(&children[i], reach)
		}
	}
}

// nearest returns the one of candidates that joins at with least in between.
func (m *matcher) nearest(candidates, at positions) positions {
	if candidates&(candidates-1) == 0 {
		return candidates
	}
	if shared := candidates & at; shared != 0 {
		return shared & -shared
	}
	var best positions
	least := 1 << 30
	for ; candidates != 0; candidates &= candidates - 1 {
		bit := candidates & -candidates
		inner := (at | bit).inner()
		if cost := inner.count() + 3*(inner&(m.commas|m.ands|m.breaks)).count(); cost < least {
			best, least = bit, cost
		}
	}
	return best
}

// try records a term as a hit around anchor, if its words hang together there.
func (m *matcher) try(number int32, anchor int) {
	t := &m.ix.terms[number]
	at, implied := positions(1)<<anchor, 0
	for i, word := range t.words {
		bit := at
		if i > 0 {
			bit = m.nearest(m.at[word], at)
		}
		if at |= bit; m.direct[word]&bit == 0 {
			implied++
		}
	}
	gap, inner := at.hull()&^at, at.inner()
	content, commas := (gap & m.content).count(), (inner & m.commas).count()
	if content > mostGap || commas > 2 || inner&m.breaks&^at != 0 || gap.count() > termReach || m.crossesSides(at) {
		return
	}
	s, ok := m.stateOf(at)
	if !ok {
		return
	}
	m.hits = append(m.hits, hit{term: t, at: at, implied: implied})
	h := &m.hits[len(m.hits)-1]
	h.Context, h.Topic = s.context(), m.section.Topic
	traits := &h.Traits
	m.describeTerm(traits, t)
	traits[traitGap], traits[traitCommas] = float32(content), float32(commas)
	traits[traitModifiers], traits[traitImplied] = float32((gap & m.modifiers).count()), float32(min(implied, 2))
	traits.set(traitAnd, gap&m.ands != 0 && t.shape&shapeLinked == 0)
	traits.set(traitLink, gap&m.links != 0 && t.shape&shapeLinked == 0)
	traits.set(traitUncertain, s&stateUncertain != 0)
	traits.set(traitPast, s&statePast != 0)
	first, last := &m.sentence.tokens[at.first()], &m.sentence.tokens[at.last()]
	alone := at.count() == 1
	derived := len(t.words) == 1 && last.role&roleName == 0 && implied == 0
	traits.set(traitDerived, derived)
	traits.set(traitAdjective, len(t.words) == 1 && last.role&roleAdjective != 0 && (derived || t.source > fromKnowledge))
	traits.set(traitShort, alone && len(t.words) == 1 && len(first.stem) <= 3 && t.source > fromKnowledge)
	traits.set(traitQualifies, (m.content &^ m.commas &^ m.triggers).has(at.last()+1))
	traits.set(traitQualified, (m.content&^m.triggers).has(at.first()-1) && !m.commas.has(at.first()))
	h.loose = traits[traitGap]+traits[traitCommas]+traits[traitAnd]+traits[traitLink] > 0
	m.settle(h, m.cached(&m.ix.starts[number], t.code))
	h.needs.add(t.words)
	for rest := h.at; rest != 0; rest &= rest - 1 {
		h.holds.add(m.sentence.tokens[rest.first()].own)
		h.holds.add(m.sentence.tokens[rest.first()].implied)
	}
	h.Span = m.spanOf(h.at)
	h.strength = traits.logOdds()
}

func (m *matcher) spanOf(at positions) Span {
	return Span{m.sentence.tokens[at.first()].Start, m.sentence.tokens[at.last()].End}
}

func (m *matcher) describeTerm(traits *Traits, t *term) {
	traits[traitBias] = 1
	traits[[...]int{traitUser, traitKnowledge, traitBias, traitIndex, traitInclusion, traitReference}[t.source]] = 1
	traits.set(traitOther, t.shape&(shapeOther|shapeUnspecified) == shapeOther)
	traits.set(traitHalf, t.shape&shapeHalf != 0)
	traits.set(traitElsewhere, t.shape&shapeElsewhere != 0)
	traits.set(traitRelaxed, t.shape&shapeRelaxed != 0)
	traits.set(traitHead, t.shape&shapeHead != 0)
	traits.set(traitLoneSynonym, len(t.words) == 1 && t.source > fromTitle)
	traits[traitLength] = float32(min(max(len(t.words)-2, 0), 2))
	traits.set(traitOneWord, len(t.words) == 1)
	traits.set(traitProcedure, t.code.Kind() == icd.Procedure)
	if t.source > fromKnowledge {
		const usual = 7
		traits[traitRivals] = float32(min(t.rivals, 3))
		traits[traitRarity] = min(m.ix.rarity[t.words[0]], usual+2) - usual
	}
}

// crossesSides reports whether at takes its side from past another:
// "left arm and right leg" holds no left leg.
func (m *matcher) crossesSides(at positions) bool {
	own, between := at&m.sides, at.hull()&^at&m.sides
	return own != 0 && between != 0 && between.first()-own.first() > 2
}

// stateOf returns the state of a phrase, or false if its words differ in
// context: "gastritis without bleeding" is no gastritis with bleeding.
func (m *matcher) stateOf(at positions) (state, bool) {
	tokens := m.sentence.tokens
	s := tokens[at.first()].state
	if at&m.triggers != 0 && tokens[(at&m.triggers).first()].cue&(cueFamily|cueContinued|cueNegatesNext|cueNegatesEither|cueHypothetical) != 0 {
		negated := tokens[at.last()].state & stateNegated
		if tokens[(at&m.triggers).first()].cue&cueFamily == 0 {
			negated = 0
		}
		return s&^stateFamily | negated, true // the trigger is the term's own word
	}
	for rest := at & (at - 1); rest != 0; rest &= rest - 1 {
		if tokens[rest.first()].state.context() != s.context() {
			return 0, false
		}
	}
	return s, true
}

// weighHits scores each hit in the light of those that share its words.
func (m *matcher) weighHits() {
	const credible = -1.2
	for i := range m.hits {
		h := &m.hits[i]
		for j := range m.hits {
			other := &m.hits[j]
			if h.loose && !other.loose && other.at&h.at != 0 && other.at&^h.at != 0 && other.strength > credible {
				if other.at&^h.at.hull() == 0 {
					h.Traits[traitCoordinated] = max(h.Traits[traitAnd], min(h.Traits[traitCommas], 1))
				} else {
					h.Traits[traitBorrowed] = 1
				}
			}
		}
	}
	for i := range m.hits {
		if h := &m.hits[i]; h.loose {
			h.strength = h.Traits.logOdds()
		}
	}
	for i := range m.hits {
		h := &m.hits[i]
		cover := 0
		for j := range m.hits {
			other := &m.hits[j]
			if i == j || h.at&^other.at != 0 || other.strength < credible || other.Context != h.Context || other.Code == h.Code ||
				other.Code.Kind() != h.Code.Kind() || other.at == h.at && !outranks(other, h, j < i) {
				continue
			}
			switch {
			case other.Code.Family() == h.Code.Family():
				cover = traitCoveredByKin
			case other.term.shape&shapeLinked != 0 && other.at != h.at && (cover == 0 || cover == traitCoveredByLink):
				cover = traitCoveredByLink
			case cover != traitCoveredByKin:
				cover = traitCovered
			}
		}
		h.Traits.set(cover, true)
		h.Score = h.Traits.score()
	}
}

// outranks decides between two hits on the same tokens.
func outranks(a, b *hit, earlier bool) bool {
	if a.term.source == fromUser && b.term.source == fromUser && slices.Equal(a.term.words, b.term.words) {
		return false
	}
	c := cmp.Or(cmp.Compare(len(a.term.words)-a.implied, len(b.term.words)-b.implied),
		cmp.Compare(len(a.term.words), len(b.term.words)), cmp.Compare(a.strength, b.strength))
	return c > 0 || c == 0 && earlier
}
