package lexical

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/icdlab/icdlab/icd"
)

// A group holds the terms that share their rarest word.
type group struct {
	terms []*term
	tree  atomic.Pointer[node]
}

// A node stands for the words on the way to it.
type node struct {
	edges    []concept // by child: the word that leads to it
	children []node
	terms    []*entry
}

// An entry is a term that no other of the same words outranks.
type entry struct {
	term
	rivals uint8 // other categories that claim the same words
	start  atomic.Pointer[place]
}

// tree returns the terms whose rarest word is word, or nil if there are none.
// A small job meets few of the words, so each tree grows on first use.
func (ix *Index) tree(word concept) *node {
	g := &ix.groups[word]
	root := g.tree.Load()
	if root != nil || g.terms == nil {
		return root
	}
	terms := slices.Clone(g.terms)
	slices.SortFunc(terms, func(x, y *term) int {
		if order := slices.Compare(x.words, y.words); order != 0 {
			return order
		}
		return comparePrecedence(x, y)
	})
	root = new(node)
	root.fill(terms, 1)
	g.tree.Store(root)
	return root
}

// fill gives n its terms and children. The terms are sorted, and share depth words.
func (n *node) fill(terms []*term, depth int) {
	for ; len(terms) > 0 && len(terms[0].words) == depth; terms = terms[1:] {
		n.offer(terms[0])
	}
	for len(terms) > 0 {
		word, alike := terms[0].words[depth], 1
		for alike < len(terms) && terms[alike].words[depth] == word {
			alike++
		}
		n.edges, n.children = append(n.edges, word), append(n.children, node{})
		n.children[len(n.children)-1].fill(terms[:alike], depth+1)
		terms = terms[alike:]
	}
}

// offer keeps the first term of each kind of code, and each of the user's.
func (n *node) offer(t *term) {
	if len(n.terms) > 0 {
		best := n.terms[len(n.terms)-1]
		if best.code.Kind() == t.code.Kind() && (t.source != fromUser || t.code == best.code) {
			if best.code.Family() != t.code.Family() && best.source > fromKnowledge && best.rivals < mostRivals {
				best.rivals++
			}
			return
		}
	}
	n.terms = append(n.terms, &entry{term: *t})
}

// mostRivals is where more rivals stop making a term less likely.
const mostRivals = 3

// comparePrecedence orders the terms of the same words, the likeliest meaning first.
func comparePrecedence(x, y *term) int {
	rank := func(t *term) int {
		if t.source <= fromKnowledge {
			return int(t.source)
		}
		r := int(t.source)
		if t.shape&(shapeOther|shapeUnspecified) == shapeOther {
			r += 4
		}
		if t.shape&(shapeHalf|shapeElsewhere) != 0 {
			r += 6
		}
		if t.shape&shapeRelaxed != 0 {
			r += 10
		}
		if t.shape&shapeHead != 0 {
			r += 30
		}
		return r
	}
	return cmp.Or(cmp.Compare(x.code.Kind(), y.code.Kind()), cmp.Compare(rank(x), rank(y)),
		-cmp.Compare(x.shape&shapeUnspecified, y.shape&shapeUnspecified),
		cmp.Compare(x.shape&shapeWithout, y.shape&shapeWithout),
		cmp.Compare(len(x.code.String()), len(y.code.String())), icd.Compare(x.code, y.code), cmp.Compare(x.shape, y.shape))
}
