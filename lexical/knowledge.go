package lexical

import (
	"cmp"
	_ "embed"
	"iter"
	"strings"
	"sync"
)

// General clinical knowledge. Each file explains its own format.
var (
	//go:embed knowledge/variants.txt
	variantsFile string
	//go:embed knowledge/phrases.txt
	phrasesFile string
	//go:embed knowledge/roots.txt
	rootsFile string
	//go:embed knowledge/triggers.txt
	triggersFile string
	//go:embed knowledge/terms.txt
	termsFile string
)

// A language holds what is known of words, apart from any code table.
type language struct {
	canonical map[string]string // stem → the stem that stands for its variants
	listed    map[string]bool   // the forms that variants.txt lists
	implied   map[string]string // canonical stem → words that it implies
	roots     map[string]string // root, or ending with its hyphen → meaning
	endings   []string
	rewrites  phraseTree
	triggers  phraseTree
}

// A phraseTree holds phrases word by word.
type phraseTree struct {
	next map[string]*phraseTree

	rewrite  string
	capitals bool // the rewrite is of an abbreviation that is also a word
	cue      cue
}

func (t *phraseTree) add(phrase string) *phraseTree {
	for _, word := range Words(phrase) {
		form := formOf(string(word))
		if t.next == nil {
			t.next = map[string]*phraseTree{}
		}
		if t.next[form] == nil {
			t.next[form] = &phraseTree{}
		}
		t = t.next[form]
	}
	return t
}

var builtinLanguage = sync.OnceValue(func() *language { return newLanguage(nil) })

func newLanguage(variants []Variant) *language {
	l := &language{canonical: map[string]string{}, listed: map[string]bool{}, implied: map[string]string{}, roots: map[string]string{}}
	for line := range knowledgeLines(variantsFile) {
		for group := range items(line) {
			words := strings.Fields(group)
			for _, word := range words {
				l.canonical[Stem(word)], l.listed[formOf(word)] = Stem(words[0]), true
			}
		}
	}
	for line := range knowledgeLines(phrasesFile) {
		if phrases, meaning, ok := strings.Cut(line, " = "); ok {
			for phrase := range items(phrases) {
				node := l.rewrites.add(phrase)
				node.capitals = phrase != strings.ToLower(phrase) && (node.rewrite == "" || node.capitals)
				node.rewrite = meaning
			}
		} else if words, meaning, ok := strings.Cut(line, " > "); ok {
			for word := range items(words) {
				l.implied[l.stem(word)] += " " + meaning
			}
		}
	}
	for line := range knowledgeLines(rootsFile) {
		for item := range items(line) {
			root, meaning, _ := strings.Cut(item, " ")
			if l.roots[root] = meaning; root[0] == '-' {
				l.endings = append(l.endings, root)
			}
		}
	}
	var current cue
	for line := range knowledgeLines(triggersFile) {
		if line[0] == '[' {
			current = cueNames[strings.Trim(line, "[]")]
			continue
		}
		for phrase := range items(line) {
			l.triggers.add(phrase).cue |= current
		}
	}
	for _, v := range variants {
		l.addVariant(v)
	}
	return l
}

// addVariant makes v.Variant imply v.Term, and keeps its own meaning too.
func (l *language) addVariant(v Variant) {
	var words []string
	for _, word := range Words(v.Variant) {
		words = append(words, string(word))
	}
	if len(words) == 1 {
		l.implied[l.stem(words[0])] += " " + v.Term
	} else if len(words) > 1 {
		node := l.rewrites.add(v.Variant)
		if node.rewrite == "" {
			node.rewrite = v.Variant
		}
		node.rewrite += " " + v.Term
	}
}

func (l *language) stem(word string) string {
	stem := Stem(word)
	return cmp.Or(l.canonical[stem], stem)
}

// implications returns the words that a word of a note stands for besides itself.
func (l *language) implications(form, stem string) string {
	meaning := l.implied[stem]
	for _, tumour := range [...]string{"carcinoma", "sarcoma", "blastoma"} {
		if strings.HasSuffix(form, tumour) {
			return meaning + " malignant neoplasm " + tumour
		}
	}
	for _, ending := range l.endings {
		if compound, ok := strings.CutSuffix(form, ending[1:]); ok {
			if parts := l.compound(compound, 3); parts != "" {
				return meaning + " " + parts + " " + l.roots[ending]
			}
		}
	}
	return meaning
}

// compound returns the meaning of up to most roots joined by o, or "".
func (l *language) compound(roots string, most int) string {
	if meaning, ok := l.roots[roots]; ok || most == 1 {
		return meaning
	}
	for i := 2; i < len(roots)-2; i++ {
		if first, ok := l.roots[roots[:i]]; ok && roots[i] == 'o' {
			if rest := l.compound(roots[i+1:], most-1); rest != "" {
				return first + " " + rest
			}
		}
	}
	return ""
}

// knowledgeLines yields the lines of a file that are neither blank nor comments.
func knowledgeLines(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(file) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

func items(line string) iter.Seq[string] { return strings.SplitSeq(line, "; ") }

// A role is the part that a word plays in a phrase.
type role uint32

const (
	roleStop      role = 1 << iota // carries no meaning of its own
	roleAnd                        // and, or
	roleLink                       // joins two conditions: with, due
	roleFiller                     // a title's word that notes leave out
	roleGeneric                    // says nothing after "unspecified"
	roleModifier                   // may stand inside a term without breaking it
	roleSide                       // left, right, bilateral
	rolePrefix                     // joins the next word across a hyphen
	roleNon                        // joins it across a space too
	roleLabelled                   // takes a number or a letter: type 2
	roleLabel                      // that number or letter, in its place
	roleExclusion                  // opens the part of a title that says what is absent
	roleVerb                       // starts a new clause
	rolePronoun
	roleAdjective
	roleNumber
	roleSoft      // a title's word that notes often leave to be understood
	roleCondition // has the ending of a disease's name
	roleName      // is, as spelled, a whole term or a listed variant
)

var roles = sync.OnceValue(func() map[string]role {
	roles := map[string]role{}
	for r, words := range map[role]string{
		roleStop: `a an the of in on at to for from by as into onto over under within during following involving affecting
			its his her their this that these those it both either any some such also which who located level`,
		roleStop | roleAnd:  "and or",
		roleStop | roleLink: "with due complicating",
		roleStop | roleVerb: "is are was were be been being has have had",
		roleVerb:            "showed shows revealed reveals demonstrated demonstrates reports reported remains remained received",
		rolePronoun:         "he she they patient pt we there",
		roleFiller: `unspecified nos nec other specified site type uncomplicated personal part presence current initial
			elsewhere classified certain`,
		roleGeneric: `site type part organism cause severity nature origin body region location degree form level side laterality
			trimester stage behavior organ etiology duration place manner agent`,
		roleSide | roleModifier: "left right bilateral",
		roleModifier: `acute chronic subacute severe mild moderate large small massive marked slight significant extensive diffuse focal
			multiple primary recurrent persistent progressive intense upper lower anterior posterior distal proximal lateral medial
			middle region area wall type stage grade lobe pole third side sided partial complete total known new old early late`,
		rolePrefix:   "non post pre intra extra sub supra infra anti hyper hypo peri para retro pan micro macro re un bi tri hemi poly multi trans inter",
		roleNon:      "non",
		roleLabelled: "type stage grade class hepatitis vitamin factor group influenza trisomy",
		roleSoft: `nontraumatic nonrheumatic acquired congenital idiopathic primary essential hereditary asymptomatic cutaneous localized
			intervertebral solitary simple nonspecific male female gland tissue structure system tract organ region finding syndrome
			monocular background dominant nonpressure classical specific`,
		roleExclusion: "without except excluding not no",
	} {
		for word := range strings.FieldsSeq(words) {
			roles[formOf(word)] |= r
		}
	}
	return roles
})
