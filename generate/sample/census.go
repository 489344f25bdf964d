package sample

import (
	"context"
	"iter"
	"slices"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
)

// A Census holds the labels of a corpus's real records, and none of their text.
// The zero Census stands for no corpus.
type Census struct {
	totals  Totals
	index   map[icd.Code]int32
	tallies []tally
	seeds   []seedRecord
	// heldOut holds the patients of dev and test records.
	heldOut map[string]bool
}

type tally struct {
	code          icd.Code
	train         int
	inDev, inTest bool
}

// A seedRecord is a training record that label sets may derive from.
type seedRecord struct {
	id, patient string
	public      bool
	// labels index Census.tallies, at a sixth of the memory of the codes.
	labels []int32
}

// Totals count the records of a corpus.
type Totals struct {
	Train int `json:"train"`
	Dev   int `json:"dev"`
	Test  int `json:"test"`
	// Synthetic records count for nothing else.
	Synthetic int `json:"synthetic"`
	// SharedPatients are in training and also in dev or test. Their training
	// records, Barred, are counted but seed nothing.
	SharedPatients int `json:"patients_in_two_splits"`
	Barred         int `json:"barred_as_seeds"`
}

// TakeCensus reads records, which may be nil.
func TakeCensus(records corpus.Records) (*Census, error) {
	if records == nil {
		return &Census{}, nil
	}
	c := &Census{index: map[icd.Code]int32{}, heldOut: map[string]bool{}}
	// Counting takes a third as long as reading, so it runs beside it.
	count := func(batch []entry) error {
		for i := range batch {
			c.add(&batch[i])
		}
		return nil
	}
	pass := func(_ context.Context, batch []entry) ([]entry, error) { return batch, nil }
	if err := corpus.Map(context.Background(), 1, batches(records), pass, count); err != nil {
		return nil, err
	}
	shared := map[string]bool{}
	c.seeds = slices.DeleteFunc(c.seeds, func(s seedRecord) bool {
		if c.heldOut[s.patient] {
			shared[s.patient] = true
		}
		return c.heldOut[s.patient]
	})
	c.totals.SharedPatients, c.totals.Barred = len(shared), c.totals.Train-len(c.seeds)
	return c, nil
}

// An entry is what a census needs of a record.
type entry struct {
	ID, Patient       string
	Split             corpus.Split
	Codes             []icd.Code
	Public, Synthetic bool
}

func batches(records corpus.Records) iter.Seq2[[]entry, error] {
	const size = 512
	return func(yield func([]entry, error) bool) {
		batch := make([]entry, 0, size)
		for r, err := range records {
			if err != nil {
				yield(nil, err)
				return
			}
			if batch = append(batch, entry{r.ID, r.Patient, r.Split, r.Codes, r.Public, r.Synthetic}); len(batch) == size {
				if !yield(batch, nil) {
					return
				}
				batch = make([]entry, 0, size)
			}
		}
		yield(batch, nil)
	}
}

func (c *Census) add(record *entry) {
	if record.Synthetic {
		c.totals.Synthetic++
		return
	}
	split := record.Split.OrTrain()
	labels := make([]int32, len(record.Codes))
	for i, code := range record.Codes {
		at, known := c.index[code]
		if !known {
			at = int32(len(c.tallies))
			c.index[code], c.tallies = at, append(c.tallies, tally{code: code})
		}
		labels[i] = at
		switch t := &c.tallies[at]; split {
		case corpus.Train:
			t.train++
		case corpus.Dev:
			t.inDev = true
		default:
			t.inTest = true
		}
	}
	switch split {
	case corpus.Train:
		c.totals.Train++
		c.seeds = append(c.seeds, seedRecord{record.ID, record.Patient, record.Public, labels})
		return
	case corpus.Dev:
		c.totals.Dev++
	default:
		c.totals.Test++
	}
	if record.Patient != "" {
		c.heldOut[record.Patient] = true
	}
}

// Totals counts the records that were read.
func (c *Census) Totals() Totals { return c.totals }

// Count returns the number of real training records that carry code.
func (c *Census) Count(code icd.Code) int {
	if at, known := c.index[code]; known {
		return c.tallies[at].train
	}
	return 0
}

// MaySeed reports whether new training data may derive from record: it is a
// real training record, and its patient is in neither dev nor test.
func (c *Census) MaySeed(record corpus.Record) bool {
	return !record.Synthetic && record.Split.OrTrain() == corpus.Train && !c.heldOut[record.Patient]
}
