package lexcoder

import (
	"maps"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

// A phrasebook numbers the phrases of the training notes, in the order met.
type phrasebook struct {
	table    *icd.Table
	ids      map[key]int32
	texts    []string
	starts   [][]int32 // by phrase: the number of each stem's first letters
	startIDs map[string]int32
	titles   map[icd.Code][]int32
}

func newPhrasebook(table *icd.Table) *phrasebook {
	return &phrasebook{table: table, ids: map[key]int32{}, startIDs: map[string]int32{}, titles: map[icd.Code][]int32{}}
}

func (b *phrasebook) enter(l *lesson) {
	for i := range l.phrases {
		p := &l.phrases[i]
		id, ok := b.ids[p.key]
		if !ok {
			id = int32(len(b.texts))
			b.ids[p.key], b.texts = id, append(b.texts, p.text)
			b.starts = append(b.starts, b.startsOf(strings.Fields(strings.ReplaceAll(p.text, stemSeparator, " "))))
		}
		p.id, p.text = id, ""
	}
}

func (b *phrasebook) startsOf(stems []string) []int32 {
	const alike = 6
	starts := make([]int32, len(stems))
	for i, stem := range stems {
		start := stem[:min(len(stem), alike)]
		if _, ok := b.startIDs[start]; !ok {
			b.startIDs[start] = int32(len(b.startIDs))
		}
		starts[i] = b.startIDs[start]
	}
	return starts
}

func (b *phrasebook) title(code icd.Code) []int32 {
	if _, ok := b.titles[code]; !ok {
		b.titles[code] = b.startsOf(lexical.Stems(b.table.Title(code)))
	}
	return b.titles[code]
}

// titled returns the share of a phrase's stems that begin like one in title.
func (b *phrasebook) titled(phrase int32, title []int32) float64 {
	shared := 0
	for _, start := range b.starts[phrase] {
		if slices.Contains(title, start) {
			shared++
		}
	}
	return float64(shared) / float64(len(b.starts[phrase]))
}

const (
	mostLinks  = 12   // for one code
	leastMerit = 0.25 // of a phrase worth keeping
)

// mine returns empty statistics with the phrases that explain each code where the rules miss it.
//
// It takes the best phrase, sets aside the notes that it explains, and repeats.
// A code thus gets a few distinct terms and not all that happen to come with it.
func (b *phrasebook) mine(lessons []*lesson) *statistics {
	s := &statistics{byCode: map[icd.Code]*record{}, byKey: map[key][]*link{}}
	notesWith := make([]int32, len(b.texts))
	carriers := map[icd.Code][]*lesson{}
	for _, l := range lessons {
		for _, p := range l.phrases {
			notesWith[p.id]++
		}
		for _, code := range l.gold {
			carriers[code] = append(carriers[code], l)
		}
	}
	right, unexplained := make([]int32, len(b.texts)), make([]int32, len(b.texts))
	tally := func(counts []int32, l *lesson, step int32) {
		for _, p := range l.phrases {
			counts[p.id] += step
		}
	}
	for _, code := range slices.SortedFunc(maps.Keys(carriers), icd.Compare) {
		open := slices.DeleteFunc(slices.Clone(carriers[code]), func(l *lesson) bool { return !l.missed(code) })
		if len(open) == 0 {
			continue
		}
		for _, l := range carriers[code] {
			tally(right, l, 1)
		}
		type option struct {
			occurrence
			titled, length float64
		}
		var options []option
		title := b.title(code)
		for _, l := range open {
			for _, p := range l.phrases {
				if unexplained[p.id]++; unexplained[p.id] > 1 || right[p.id]*8 < notesWith[p.id] {
					continue
				}
				if titled := b.titled(p.id, title); right[p.id] > 1 || titled >= 0.5 {
					options = append(options, option{p, titled, float64(strings.Count(b.texts[p.id], stemSeparator))})
				}
			}
		}
		for range mostLinks {
			var best option
			most := leastMerit
			for _, o := range options {
				precision := float64(right[o.id]) / (float64(notesWith[o.id]) + 1)
				if merit := float64(unexplained[o.id]) * precision * precision * (1 + 4*o.titled) * (1 - 0.15*o.length); merit > most {
					best, most = o, merit
				}
			}
			if most == leastMerit {
				break
			}
			l := &link{Phrase: b.texts[best.id], Titled: float32(best.titled), of: s.record(code)}
			l.of.Links, s.byKey[best.key] = append(l.of.Links, l), append(s.byKey[best.key], l)
			open = slices.DeleteFunc(open, func(l *lesson) bool {
				explained := slices.ContainsFunc(l.phrases, func(p occurrence) bool { return p.id == best.id })
				if explained {
					tally(unexplained, l, -1)
				}
				return explained
			})
		}
		for _, l := range open {
			tally(unexplained, l, -1)
		}
		for _, l := range carriers[code] {
			tally(right, l, -1)
		}
	}
	return s
}
