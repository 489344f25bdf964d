package lexcoder

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/lexical"
)

const (
	modelFormat = "icdlab lexical model"
	// modelVersion changes with the layout of the file, and with the list of features.
	modelVersion = 1
)

// A model is what fitting learns. It holds phrases of the training notes.
type model struct {
	Format    string       `json:"format"`
	Version   int          `json:"version"`
	ICD       icd.Revision `json:"icd"`
	Kind      icd.Kind     `json:"kind"`
	Table     string       `json:"table"`
	Threshold float64      `json:"threshold"`
	statistics
	Trees []tree `json:"trees"`
}

// statistics are counts of training notes.
type statistics struct {
	Notes int       `json:"notes"`
	Codes []*record `json:"codes"`

	byCode   map[icd.Code]*record
	byFamily map[icd.Code]*record
	byKey    map[key][]*link
	linked   map[key]bool // the words of all links
}

// A record is the history of one code.
type record struct {
	Code string   `json:"code"`
	Kind icd.Kind `json:"kind"`
	// Gold counts the notes that carry the code.
	Gold int `json:"gold"`
	// Likely, Denied and Unlikely count the notes in which the rules found it so.
	Likely   outcomes `json:"likely,omitzero"`
	Denied   outcomes `json:"denied,omitzero"`
	Unlikely outcomes `json:"unlikely,omitzero"`
	Links    []*link  `json:"phrases,omitempty"`

	code icd.Code
}

// A link is a learned term: a phrase that tends to come with a code.
type link struct {
	Phrase string `json:"stems"`
	// All counts the notes with the phrase. Alone counts those in which the rules missed the code.
	All   outcomes `json:"all"`
	Alone outcomes `json:"alone"`
	// Titled is the share of the phrase's words that the code's title has too.
	Titled float32 `json:"titled,omitempty"`

	of *record
}

// outcomes count the notes that showed a sign of a code, and those of them that carry it.
type outcomes struct {
	Seen  int `json:"seen"`
	Right int `json:"right"`
}

func (o *outcomes) add(right bool) {
	if o.Seen++; right {
		o.Right++
	}
}

// precision starts from prior, which weighs as much as two notes.
func (o outcomes) precision(prior float64) float64 {
	return (float64(o.Right) + 2*prior) / float64(o.Seen+2)
}

// prepare builds the maps from Codes.
func (s *statistics) prepare() {
	s.byCode, s.byFamily = map[icd.Code]*record{}, map[icd.Code]*record{}
	s.byKey, s.linked = map[key][]*link{}, map[key]bool{}
	for _, r := range s.Codes {
		s.byCode[r.code] = r
		family := s.byFamily[r.code.Family()]
		if family == nil {
			family = &record{}
			s.byFamily[r.code.Family()] = family
		}
		family.Gold, family.Likely.Seen, family.Likely.Right = family.Gold+r.Gold, family.Likely.Seen+r.Likely.Seen, family.Likely.Right+r.Likely.Right
		for _, l := range r.Links {
			l.of = r
			s.byKey[keyOf(l.Phrase)] = append(s.byKey[keyOf(l.Phrase)], l)
			for stem := range strings.SplitSeq(l.Phrase, stemSeparator) {
				s.linked[keyOf(stem)] = true
			}
		}
	}
}

// clues are the learned phrases that a note holds for one candidate.
type clues struct {
	links []*link
	best  *link
	site
}

const linkPrior = 0.05

// combined returns the chance that any of the phrases is right, were they independent.
func (c clues) combined() float64 {
	wrong := 1.0
	for _, l := range c.links {
		wrong *= 1 - l.All.precision(linkPrior)
	}
	return 1 - wrong
}

func (r *reading) addClue(l *link, at site) {
	c := &r.candidate(l.of.code).learned
	if l == c.best && at.affirmed && !c.affirmed {
		c.site = at
	}
	if slices.Contains(c.links, l) {
		return
	}
	if c.links = append(c.links, l); c.best == nil || l.All.precision(linkPrior) > c.best.All.precision(linkPrior) {
		c.best, c.site = l, at
	}
}

// score reads text, and gives each candidate the model's probability.
func (m *model) score(c *mentionCoder, r *reading, text string) {
	c.read(r, text, func(s *lexical.Sentence) {
		r.eachPhrase(s, func(k key, words []word) bool {
			if !m.linked[words[0].key] {
				return false
			}
			for _, l := range m.byKey[k] {
				r.addClue(l, siteOf(words))
			}
			return true
		})
	})
	c.lineages.addAncestors(r)
	m.describe(r.candidates, c.lineages, func(k *candidate, start float64, x *features) {
		k.score = sigmoid(start + predict(m.Trees, x))
		if k.learned.best != nil && k.mentions == 0 {
			k.evidence = []corpus.Span{k.learned.span}
		} else if k.denials > 0 && k.mentions == 0 {
			k.evidence = []corpus.Span{corpus.Span(k.denied.Span)}
		}
	})
}

const featureCount = len(lexical.Traits{}) + 41

type features [featureCount]float32

// An estimate is a first guess at a candidate, from the counts alone.
type estimate struct {
	*candidate
	history         *record
	byRules, byLink float64
	span            corpus.Span
}

func (e estimate) chance() float64 { return max(e.byRules, e.byLink) }

// describe calls visit with the features of each candidate that has evidence, and the log odds that the trees correct.
func (s *statistics) describe(candidates []candidate, lineages *lineages, visit func(*candidate, float64, *features)) {
	var none record
	var estimates, strong []estimate
	for i := range candidates {
		k := &candidates[i]
		if !k.found() && k.learned.best == nil {
			continue
		}
		e := estimate{candidate: k, history: s.byCode[k.code], span: corpus.Span(k.best.Span)}
		if e.history == nil {
			e.history = &none
		}
		if k.shortened == innerNode && e.history.Gold == 0 {
			k.evidence = nil
			continue
		}
		if k.found() {
			e.byRules = e.history.outcomes(k).precision(k.prior())
		}
		if k.mentions == 0 && k.denials > 0 {
			e.span = corpus.Span(k.denied.Span)
		}
		if k.learned.best != nil {
			if e.byLink = k.learned.best.All.precision(linkPrior); e.byLink > e.byRules {
				e.span = k.learned.span
			}
		}
		if estimates = append(estimates, e); e.chance() > 0.25 && len(strong) < mostRivals {
			strong = append(strong, e)
		}
	}
	var x features
	for _, e := range estimates {
		// A rival claims the same words; kin share the category.
		var rival, kin, chapter float64
		for _, other := range strong {
			if other.candidate == e.candidate || other.code.Kind() != e.code.Kind() {
				continue
			}
			if other.span.Start < e.span.End && e.span.Start < other.span.End {
				rival = max(rival, other.chance())
			}
			if other.code.String()[0] == e.code.String()[0] {
				chapter += other.chance()
			}
			if other.code.Family() == e.code.Family() {
				kin = max(kin, other.chance())
			}
		}
		family, l := s.byFamily[e.code.Family()], e.learned.best
		if family == nil {
			family = &none
		}
		if l == nil {
			l = &link{}
		}
		lineage := lineages.of(e.code)
		own := e.history.outcomes(e.candidate)
		perNote := func(n int) float64 { return float64(n) / float64(max(s.Notes, 1)) }
		for i, value := range [...]float64{
			e.best.Score, e.score, float64(e.mentions), float64(e.denials), number(e.listed), number(e.superseded), number(e.excluded),
			e.byRules, float64(own.Seen), own.precision(0.3), perNote(e.history.Gold), perNote(family.Gold), family.Likely.precision(0.5),
			perNote(e.history.Gold - e.history.Likely.Right),
			e.byLink, float64(l.All.Right), l.Alone.precision(linkPrior), float64(l.Alone.Right), float64(l.Titled),
			float64(strings.Count(l.Phrase, stemSeparator)), float64(len(e.learned.links)),
			rival, rival - e.chance(), kin, kin - e.chance(), float64(len(strong)), number(e.code.Kind() == icd.Procedure), e.chance(),
			number(e.echo), e.denied.Score, float64(e.denied.Context), number(e.learned.affirmed), float64(e.shortened),
			float64(lineage.firstYear), float64(lineage.lastYear), number(lineage.split()), e.history.Likely.precision(0.3),
			chapter, float64(e.span.Start), float64(e.span.End - e.span.Start), e.learned.combined(),
		} {
			x[i] = float32(value)
		}
		copy(x[featureCount-len(e.best.Traits):], e.best.Traits[:])
		visit(e.candidate, logit(max(e.byRules, e.byLink/2)), &x)
	}
}

// outcomes returns the counts of the notes in which the rules thought as well of the code as they do of k.
func (r *record) outcomes(k *candidate) *outcomes {
	if k.mentions > 0 {
		return &r.Likely
	} else if k.denials > 0 {
		return &r.Denied
	}
	return &r.Unlikely
}

// likely reports whether k has a likely mention in any context. Some corpora code what a note denies.
func (k *candidate) likely() bool { return k.mentions+k.denials > 0 }

// found reports whether the rules have anything to say for k.
func (k *candidate) found() bool { return k.evidence != nil || k.denials > 0 }

// prior is the chance of k before any counts.
func (k *candidate) prior() float64 {
	if k.shortened != notShortened {
		return k.score * overruled
	}
	return k.score
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (m *model) save(path string) error {
	return files.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
}

// mostModelBytes is ten times the model of a corpus with 30,000 labels.
const mostModelBytes = 256 << 20

func loadModel(path string, s Setup) (*model, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m := &model{}
	err = json.NewDecoder(io.LimitReader(file, mostModelBytes)).Decode(m)
	switch {
	case m.Format == modelFormat && m.Version != modelVersion:
		return nil, fmt.Errorf("%s is a model of version %d, and this icdlab reads version %d; fit it again with --fit", path, m.Version, modelVersion)
	case err != nil || m.Format != modelFormat || !m.sound():
		return nil, fmt.Errorf("%s is not a lexical model, or is damaged; make one with --fit and --save-model", path)
	case m.ICD != s.Table.Revision():
		return nil, fmt.Errorf("%s was fitted on %s codes; pass --icd %d", path, m.ICD, m.ICD)
	case m.Kind != icd.AnyKind && m.Kind != s.Kind:
		return nil, fmt.Errorf("%s was fitted on one kind of code; pass --kind %s", path, m.Kind)
	case m.Table != s.Table.Name():
		s.Notify(fmt.Sprintf("%s was fitted with the table %s, and is used with %s.", path, m.Table, s.Table.Name()))
	}
	m.prepare()
	return m, nil
}

// sound parses the codes, and reports whether m can be used without a fault.
func (m *model) sound() bool {
	possible := func(o outcomes) bool { return o.Right >= 0 && o.Right <= o.Seen && o.Seen < math.MaxInt32 }
	for _, r := range m.Codes {
		if r == nil || !possible(r.Likely) || !possible(r.Denied) || !possible(r.Unlikely) ||
			slices.ContainsFunc(r.Links, func(l *link) bool { return l == nil || !possible(l.All) || !possible(l.Alone) }) {
			return false
		}
		if r.code, _ = icd.Parse(m.ICD, r.Kind, r.Code); r.code == (icd.Code{}) {
			return false
		}
	}
	for _, t := range m.Trees {
		if slices.ContainsFunc(t.Features[:], func(f uint8) bool { return int(f) >= featureCount }) {
			return false
		}
	}
	return true
}
