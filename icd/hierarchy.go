package icd

import "slices"

// Parent returns the node above c, or false for a root. For a code that the
// table does not list, it is the longest listed prefix, if there is one.
func (t *Table) Parent(c Code) (Code, bool) {
	tree := t.tree(c.kind)
	i, found := tree.nearest(c)
	if found && tree.Code(i) == c.text {
		i = tree.Parent(i)
	}
	if !found || i < 0 {
		return Code{}, false
	}
	return tree.code(i), true
}

// Ancestors returns the nodes above c, from its parent up to its chapter.
func (t *Table) Ancestors(c Code) []Code {
	var ancestors []Code
	for c, ok := t.Parent(c); ok; c, ok = t.Parent(c) {
		ancestors = append(ancestors, c)
	}
	return ancestors
}

// Block returns the parent of c's category: a block, a PCS body system, or the
// chapter where ICD-9 has no block. Only the category needs to be real.
func (t *Table) Block(c Code) (Code, bool) {
	if !c.wellFormed {
		return Code{}, false
	}
	return t.Parent(c.Family())
}

// Chapter returns the root above c: a chapter or a PCS section. Only the
// category needs to be real.
func (t *Table) Chapter(c Code) (Code, bool) {
	if ancestors := t.Ancestors(c); len(ancestors) > 0 {
		return ancestors[len(ancestors)-1], true
	}
	return Code{}, false
}

// Roots returns the chapters, or PCS sections, of the table's year.
func (t *Table) Roots(kind Kind) []Code {
	var roots []Code
	for _, kind := range kind.kinds() {
		tree := t.tree(kind)
		roots = append(roots, t.current(tree, tree.children()[0])...)
	}
	return roots
}

// Children returns the nodes right under c in the table's year, sorted.
// Those of a PCS table or prefix are whole codes.
func (t *Table) Children(c Code) []Code {
	tree := t.tree(c.kind)
	if i, found := tree.find(c); found {
		return t.current(tree, tree.children()[i+1])
	}
	var nodes []int32
	for i := range tree.under(c) {
		nodes = append(nodes, int32(i))
	}
	return t.current(tree, nodes)
}

// current returns the codes of those nodes that exist in the table's year.
func (t *Table) current(tree *tree, nodes []int32) []Code {
	var codes []Code
	for _, i := range nodes {
		if tree.Listed(int(i)).Has(t.yearOf(tree)) {
			codes = append(codes, tree.code(int(i)))
		}
	}
	return codes
}

// Leaves returns the codes at or under c that are billable in the table's year, sorted.
func (t *Table) Leaves(c Code) []Code {
	var leaves []Code
	if !c.wellFormed {
		for _, child := range t.Children(c) {
			leaves = append(leaves, t.Leaves(child)...)
		}
		slices.SortFunc(leaves, Compare)
		return leaves
	}
	tree := t.tree(c.kind)
	for i := range tree.under(c) {
		if tree.Billable(i).Has(t.yearOf(tree)) {
			leaves = append(leaves, tree.code(i))
		}
	}
	return leaves
}

// Level returns what c is in its tree: chapter, block, category or subcategory,
// and in PCS section, body_system, table or code. It is "" for a code that is not listed.
func (t *Table) Level(c Code) string {
	tree := t.tree(c.kind)
	if i, found := tree.find(c); found {
		return tree.Level(i)
	}
	return ""
}
