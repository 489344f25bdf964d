package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/internal/seeded"
	"github.com/icdlab/icdlab/metrics"
)

const (
	folds = 5
	// enoughHeldOut records settle one threshold, so a large corpus needs a single, smaller fold.
	enoughHeldOut = 2000
	// The threshold stays in this range. For probabilities, the best one is half the best F1.
	lowestThreshold, highestThreshold = 0.05, 0.5
	// untunedThreshold serves when no held-out code has evidence, as when each label occurs once.
	untunedThreshold = 0.3
)

// A Tuning says how the threshold was chosen.
type Tuning struct {
	// Threshold is the evidence that a code needs.
	Threshold float64 `json:"threshold"`
	// HeldOut is how many training records it was tuned on, and F1 their micro-F1.
	// Both are 0 if the corpus was too small to tune on.
	HeldOut int     `json:"held_out"`
	F1      float64 `json:"f1"`
	// Synthetic marks a tuning on synthetic records, for want of any real one.
	Synthetic bool `json:"synthetic,omitempty"`
}

func (t Tuning) String() string {
	if t.HeldOut == 0 {
		return "too few examples of a label to tune the threshold on, so it is the default"
	}
	kind := "real"
	if t.Synthetic {
		kind = "synthetic"
	}
	return fmt.Sprintf("tuned its threshold on %d held-out %s records (micro-F1 %.1f there)", t.HeldOut, kind, 100*t.F1)
}

// tune finds the threshold with the best micro-F1 on records that their fold's weights never saw.
func (m *matrix) tune(ctx context.Context, seed int64, maxTerms int) (Tuning, error) {
	tuning := Tuning{Synthetic: !slices.ContainsFunc(m.rows, func(row example) bool { return !row.synthetic })}
	judges := func(row example) bool { return row.synthetic == tuning.Synthetic }
	gold := new(metrics.Sets)
	var evidence []corpus.Scores
	for _, hidden := range m.folds(seed, judges) {
		if gold.Len() >= enoughHeldOut {
			break
		}
		if hidden == nil {
			continue
		}
		w, err := m.learn(ctx, hidden, maxTerms)
		if err != nil {
			return Tuning{}, err
		}
		for _, i := range hidden {
			if row := m.rows[i]; judges(row) {
				gold.Add(row.codes)
				found := w.evidence(row.terms, m.labels, lowestThreshold)
				found.Values = slices.Clone(found.Values) // or it would keep room for every label
				evidence = append(evidence, found)
			}
		}
	}
	ranker := metrics.NewRanker(gold)
	for record, found := range evidence {
		if err := ranker.Add(record, found.Codes, found.Values); err != nil {
			return Tuning{}, err
		}
	}
	best, f1, err := ranker.BestThreshold(metrics.Subset{Labels: m.labels})
	if err != nil {
		return Tuning{Threshold: untunedThreshold}, nil
	}
	// Any threshold down to the next evidence does as well here. The middle leaves room on both sides.
	next := lowestThreshold
	for _, found := range evidence {
		for _, value := range found.Values {
			if value < best {
				next = max(next, value)
			}
		}
	}
	tuning.Threshold, tuning.HeldOut, tuning.F1 = min((best+next)/2, highestThreshold), gold.Len(), f1
	return tuning, nil
}

// folds deals out the rows that judge a threshold, a patient's together. A row that derives
// from one of them hides with it, or a copy would give the answer away. So the
// real records of a fold depend on the seed alone, whatever is added to them.
func (m *matrix) folds(seed int64, judges func(example) bool) [][]int32 {
	type key struct{ kind, name string }
	keys := func(row example) []key {
		all := []key{{"id", row.source}, {"patient", row.patient}, {"text", strconv.FormatUint(row.text, 16)}, {"id", row.id}}
		return slices.DeleteFunc(all, func(k key) bool { return k.name == "" })
	}
	// A group is named by a lot, which the first of its rows draws.
	lotOf := map[key]uint64{}
	find := func(row example) (uint64, bool) {
		for _, k := range keys(row) {
			if lot, known := lotOf[k]; known {
				return lot, true
			}
		}
		return 0, false
	}
	judging := 0
	for _, row := range m.rows {
		if judges(row) {
			judging++
			lot, known := find(row)
			if !known {
				lot = seeded.Hash(seed, "fold", row.id)
			}
			for _, k := range keys(row) {
				lotOf[k] = cmp.Or(lotOf[k], lot)
			}
		}
	}
	lots := slices.Compact(slices.Sorted(maps.Values(lotOf)))
	hidden := make([][]int32, max(folds, judging/enoughHeldOut))
	for i, row := range m.rows {
		if lot, known := find(row); known {
			place, _ := slices.BinarySearch(lots, lot)
			hidden[place%len(hidden)] = append(hidden[place%len(hidden)], int32(i))
		}
	}
	return hidden
}
