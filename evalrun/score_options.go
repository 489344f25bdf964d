package evalrun

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/metrics"
)

// DefaultThreshold turns scores into codes where no prediction lists a code or gives a status.
const DefaultThreshold = 0.5

// DefaultResamples is the size of a bootstrap.
const DefaultResamples = 1000

// ScoreSettings are the settings of the config file's eval section.
// The zero value scores every code, without intervals.
type ScoreSettings struct {
	// Kind limits every score to diagnoses or to procedures.
	Kind icd.Kind `json:"kind"`
	// ByKind adds diagnoses and procedures as subsets.
	ByKind bool           `json:"by_kind,omitempty"`
	Cutoff metrics.Cutoff `json:"cutoff"`
	// Labels is a file of codes, such as a Top-50 list, that every score is limited to.
	Labels string `json:"labels,omitempty"`
	// Targets is a file of codes that are scored as a subset, as are their families.
	Targets string `json:"targets,omitempty"`
	// Families is a file of "code,family" lines that regroups the WHCM.
	Families string `json:"families,omitempty"`
	// Threshold makes the codes scored that high or higher the prediction, in place of any listed.
	Threshold *float64 `json:"threshold,omitempty"`
	// K lists the depths of P@k and R@k.
	K []int `json:"k,omitempty"`
	// CI adds 95% bootstrap intervals. A comparison always has them.
	CI        bool `json:"ci"`
	Resamples int  `json:"resamples"`
}

// DefaultScoreSettings spells out what the zero ScoreSettings mean.
func DefaultScoreSettings() ScoreSettings {
	return ScoreSettings{K: metrics.DefaultKs(), Resamples: DefaultResamples}
}

// Validate reports a setting that is out of range.
func (s ScoreSettings) Validate() error {
	switch {
	case s.Resamples != 0 && (s.Resamples < metrics.MinResamples || s.Resamples > metrics.MaxResamples):
		return fmt.Errorf("resamples must be from %d to %d, not %d", metrics.MinResamples, metrics.MaxResamples, s.Resamples)
	case slices.ContainsFunc(s.K, func(k int) bool { return k < 1 }):
		return errors.New("each k must be at least 1")
	case s.Threshold != nil && (math.IsNaN(*s.Threshold) || math.IsInf(*s.Threshold, 0)):
		return errors.New("the threshold must be a finite number")
	}
	return nil
}

// ScoreOptions say how to score predictions.
type ScoreOptions struct {
	ScoreSettings
	// Table sets the revision, and gives blocks, chapters and states.
	// The default is the embedded ICD-10 table.
	Table *icd.Table
	// Seed fixes the bootstrap.
	Seed int64
	// Selection picks the gold records to score. Predictions follow them.
	Selection corpus.Selection
	// PredField is the key that holds the predicted codes: "codes" by default,
	// "model_codes" for a generator's own coding, or any other list.
	PredField string
	// Train, if set, gives the frequency bands. Only real records of the train split count.
	Train corpus.Records
	// LabelCodes, TargetCodes and CustomFamilies take the place of the settings' files.
	// Without any targets, those that the gold records name are used.
	LabelCodes, TargetCodes []icd.Code
	CustomFamilies          metrics.Families
	// GoldName, PredName and TrainName are what messages call the inputs.
	GoldName, PredName, TrainName string
}

// resolved returns o with its defaults filled in and its files read.
func (o ScoreOptions) resolved() (_ ScoreOptions, err error) {
	if err := o.Validate(); err != nil {
		return o, err
	}
	if o.Table == nil {
		o.Table = icd.Embedded(icd.ICD10)
	}
	revision := o.Table.Revision()
	o.Cutoff, o.Resamples, o.PredField = o.Cutoff.For(revision), cmp.Or(o.Resamples, DefaultResamples), cmp.Or(o.PredField, "codes")
	o.GoldName, o.PredName, o.TrainName = cmp.Or(o.GoldName, "the gold file"), cmp.Or(o.PredName, "the prediction file"), cmp.Or(o.TrainName, "the training file")
	if o.K = slices.Compact(slices.Sorted(slices.Values(o.K))); len(o.K) == 0 {
		o.K = metrics.DefaultKs()
	}
	if o.LabelCodes, err = codesOrFile(o.LabelCodes, o.Labels, revision); err != nil {
		return o, err
	}
	if o.TargetCodes, err = codesOrFile(o.TargetCodes, o.Targets, revision); err != nil {
		return o, err
	}
	if o.CustomFamilies == nil && o.Families != "" {
		o.CustomFamilies, err = readFamilies(o.Families, revision)
	}
	return o, err
}

func codesOrFile(codes []icd.Code, path string, revision icd.Revision) ([]icd.Code, error) {
	if len(codes) > 0 {
		return codes, nil
	}
	if path == "" {
		return nil, nil
	}
	codes, err := table.ReadCodes(path, revision)
	if err == nil && len(codes) == 0 {
		err = fmt.Errorf("%s lists no codes; write one a line", path)
	}
	return codes, err
}

// scope returns the codes that every score is limited to.
func (o ScoreOptions) scope() metrics.Subset {
	return metrics.Subset{Labels: o.LabelCodes, Has: o.Kind.Includes}
}
