package coder

import (
	"slices"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/icd/search"
	"github.com/icdlab/icdlab/lexical"
)

// TableSearch returns the Search over a table's titles and terms. The code that
// the phrase names outright comes first, and then those with most of its words.
func TableSearch(table *icd.Table, kind icd.Kind) (Search, error) {
	// Building the index also shows that the table's terms can be read, which is all that can fail a search.
	mentions, err := lexical.NewIndex(table, lexical.Options{Kind: kind})
	if err != nil {
		return nil, err
	}
	ranked := search.New(table)
	return func(phrase string, n int, allowed func(icd.Code) bool) (found []icd.Code) {
		// A header stands for its first few codes, so that it does not crowd out other hits.
		const perHeader, hitsToSift = 2, 200
		add := func(node icd.Code) {
			codes := []icd.Code{node}
			if !allowed(node) {
				codes = slices.DeleteFunc(slices.Clone(table.Leaves(node)), func(c icd.Code) bool { return !allowed(c) })
			}
			for _, code := range codes[:min(len(codes), perHeader)] {
				if len(found) < n && !slices.Contains(found, code) {
					found = append(found, code)
				}
			}
		}
		for _, mention := range mentions.Find(phrase) {
			add(mention.Code)
		}
		hits, _ := ranked.Search(phrase, kind, hitsToSift)
		for i := 0; i < len(hits) && len(found) < n; i++ {
			add(hits[i].Code)
		}
		return found
	}, nil
}
