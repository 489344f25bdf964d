package metrics

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/icdlab/icdlab/internal/seeded"
)

// Limits on Bootstrap.Resamples. With fewer, the tails of a 95% interval hold nothing.
const (
	MinResamples = 40
	MaxResamples = 100_000
)

// A Bootstrap resamples records with replacement. Evaluations of the same gold
// records meet the same resamples, so their draws are paired.
type Bootstrap struct {
	Resamples int
	Seed      int64
	// Units names, for each record, what is resampled as one: its patient, or else
	// the record. With names, the order of records has no effect. Nil means each record alone.
	Units []string
}

// Draws holds each statistic's value in every resample, by name.
type Draws map[string][]float64

// Draw returns the draws of e's whole scope and then of each subset.
// AUC has none: it is not a sum over records.
func (b Bootstrap) Draw(e *Evaluation) ([]Draws, error) {
	if b.Resamples < MinResamples || b.Resamples > MaxResamples {
		return nil, fmt.Errorf("the number of resamples must be from %d to %d, not %d", MinResamples, MaxResamples, b.Resamples)
	}
	if b.Units != nil && len(b.Units) != e.gold.Len() {
		return nil, errors.New("Bootstrap.Units must name each record")
	}
	ledger := e.newLedger(b.units(e.gold.Len()))
	draws := make([]Draws, len(e.scopes))
	for i, s := range e.scopes {
		draws[i] = Draws{}
		for _, statistic := range s.scores.Statistics() {
			if statistic.Name != "ranking.auc_micro" && statistic.Name != "ranking.auc_macro" {
				draws[i][statistic.Name] = make([]float64, b.Resamples)
			}
		}
	}
	workers := runtime.GOMAXPROCS(0)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			sample := ledger.newSample()
			for n := worker; n < b.Resamples; n += workers {
				sample.draw(rand.NewPCG(seeded.Hash(b.Seed, "bootstrap", fmt.Sprint(n)), uint64(b.Seed)))
				for i := range e.scopes {
					for _, statistic := range sample.scores(i).Statistics() {
						draws[i][statistic.Name][n] = statistic.Value
					}
				}
			}
		})
	}
	running.Wait()
	for i, s := range e.scopes {
		draws[i].centre(s.scores)
	}
	return draws, nil
}

// centre moves the draws of means over labels to their estimate. A resample lacks
// a third of the labels seen once, which shifts such a mean by more than its spread.
func (d Draws) centre(scores *Scores) {
	for _, s := range scores.Statistics() {
		if draws := d[s.Name]; overLabels(s.Name) && floats.Min(draws) < floats.Max(draws) {
			floats.AddConst(s.Value-mean(draws), draws)
		}
	}
}

// units returns the records of each unit, in the order of their names.
func (b Bootstrap) units(records int) [][]int {
	var units [][]int
	if b.Units == nil {
		for record := range records {
			units = append(units, []int{record})
		}
		return units
	}
	names := slices.Compact(slices.Sorted(slices.Values(b.Units)))
	units = make([][]int, len(names))
	for record, name := range b.Units {
		unit, _ := slices.BinarySearch(names, name)
		units[unit] = append(units[unit], record)
	}
	return units
}

// A ledger holds what each unit adds to a resample.
type ledger struct {
	*Evaluation
	// counters lists, for each unit, the counters that it adds one to:
	// three for each label, and then one for each cell of the gold codes' rows.
	counters [][]int32
	// sums holds, by scope and term, what each unit adds to that term.
	sums [][][]float64
}

// The terms of a scope: two sets of three counts, the records ranked, and then their ranking terms.
const rankedTerm = 6

func (e *Evaluation) newLedger(units [][]int) *ledger {
	cellCounter := make(map[pair]int32, len(e.matrix.cells))
	for i, cell := range e.matrix.cells {
		cellCounter[cell] = int32(3*len(e.labels) + i)
	}
	var byRecord [][]int32
	e.eachOutcome(func(o *outcome, cells []pair) {
		counters := make([]int32, 0, len(o.hit)+len(o.spurious)+len(o.missed)+len(cells))
		for kind, labels := range [][]int32{o.hit, o.spurious, o.missed} {
			for _, label := range labels {
				counters = append(counters, 3*label+int32(kind))
			}
		}
		for _, cell := range cells {
			if cell.gold() != outOfFamily {
				counters = append(counters, cellCounter[cell])
			}
		}
		byRecord = append(byRecord, counters)
	})
	l := &ledger{Evaluation: e, counters: make([][]int32, len(units))}
	for unit, records := range units {
		for _, record := range records {
			l.counters[unit] = append(l.counters[unit], byRecord[record]...)
		}
	}
	for _, s := range e.scopes {
		l.sums = append(l.sums, s.unitSums(units))
	}
	return l
}

func (s *scope) unitSums(units [][]int) [][]float64 {
	sums := make([][]float64, rankedTerm)
	if s.ranked != nil {
		sums = make([][]float64, rankedTerm+1+len(s.ranked.names))
	}
	for term := range sums {
		sums[term] = make([]float64, len(units))
	}
	for unit, records := range units {
		for _, record := range records {
			c := s.records[record]
			for term, count := range [rankedTerm]int32{c.set.tp, c.set.fp, c.set.fn, c.cophe.tp, c.cophe.fp, c.cophe.fn} {
				sums[term][unit] += float64(count)
			}
			if s.ranked != nil && s.ranked.terms[record] != nil {
				sums[rankedTerm][unit]++
				for term, value := range s.ranked.terms[record] {
					sums[rankedTerm+1+term][unit] += value
				}
			}
		}
	}
	return sums
}

// A sample is one resample. Its buffers serve one after another.
type sample struct {
	*ledger
	weights []float64 // how often each unit was drawn
	counts  []int32
	tally   tally
}

func (l *ledger) newSample() *sample {
	s := &sample{ledger: l, weights: make([]float64, len(l.counters)), counts: make([]int32, 3*len(l.labels)+len(l.matrix.cells))}
	s.tally = tally{make([]smallCounts, len(l.labels)), s.counts[3*len(l.labels):]}
	return s
}

func (s *sample) draw(random *rand.PCG) {
	clear(s.weights)
	clear(s.counts)
	for range s.weights {
		unit, _ := bits.Mul64(random.Uint64(), uint64(len(s.weights)))
		s.weights[unit]++
	}
	counts := s.counts
	for unit, weight := range s.weights {
		if w := int32(weight); w > 0 {
			for _, counter := range s.counters[unit] {
				counts[counter] += w
			}
		}
	}
	for label := range s.tally.labels {
		s.tally.labels[label] = smallCounts{counts[3*label], counts[3*label+1], counts[3*label+2]}
	}
}

func (s *sample) scores(scope int) *Scores {
	in := s.scopes[scope]
	sum := func(term int) float64 { return floats.Dot(s.weights, s.sums[scope][term]) }
	micro := func(term int) Micro { return Counts{int(sum(term)), int(sum(term + 1)), int(sum(term + 2))}.Micro() }
	scores := &Scores{Flat: s.tally.flat(in), WHCM: WHCM{Shares: s.tally.shares(in, s.matrix.rows)}}
	scores.SetBased.Micro, scores.CoPHE.Micro = micro(0), micro(3)
	if in.ranked != nil {
		scores.Ranking = Ranking{}
		records := int(sum(rankedTerm))
		for term, name := range in.ranked.names {
			scores.Ranking[name] = ratio(sum(rankedTerm+1+term), records)
		}
	}
	return scores
}
