// Package lexcoder codes notes by their words alone, with no model to call.
//
// The default preset weighs the mentions that package lexical finds, and can
// learn from a labelled corpus. The williamson preset scores the overlap of a
// note with each code's title, as Williamson (2024) does.
package lexcoder

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun/coder"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/lexical"
)

// The presets.
const (
	Default    = "default"
	Williamson = "williamson"
)

// Options are the settings of the lexical coder. The zero value is the default.
type Options struct {
	Preset string `json:"preset,omitempty"`
	// Terms is a file of the user's own terms, MRCONSO.RRF or LVG output.
	Terms string `json:"terms,omitempty"`
	// Threshold, if above 0, replaces the preset's or the model's own.
	Threshold float64 `json:"threshold,omitempty"`
	// AllScores keeps the scores of the codes under the threshold too.
	AllScores bool `json:"all_scores,omitempty"`

	// Load is the file of a fitted model to use. Save is where to keep the one fitted now.
	Load string `json:"load_model,omitempty"`
	Save string `json:"save_model,omitempty"`

	// Scope, Combine and DropUnderMode belong to the williamson preset. Combine is max, mean or sum.
	Scope         lexical.Scope `json:"scope,omitempty"`
	Combine       string        `json:"combine,omitempty"`
	DropUnderMode bool          `json:"drop_under_mode,omitempty"`
}

// Validate reports settings that can't be used, or not together. fits says whether there is a corpus to learn from.
func (o Options) Validate(fits bool) error {
	switch {
	case o.Preset != "" && o.Preset != Default && o.Preset != Williamson:
		return fmt.Errorf("unknown preset %q; use default or williamson", o.Preset)
	case o.Combine != "" && o.Combine != "max" && o.Combine != "mean" && o.Combine != "sum":
		return fmt.Errorf("unknown way to combine scopes %q; use max, mean or sum", o.Combine)
	case o.Preset != Williamson && (o.Scope != lexical.SectionScope || o.Combine != "" && o.Combine != "max" || o.DropUnderMode):
		return errors.New("--scope, --combine and --drop-under-mode need --preset williamson")
	case o.Preset == Williamson && (fits || o.Load != ""):
		return errors.New("the williamson preset learns nothing; drop --fit and --load-model, or use the default preset")
	case fits && o.Load != "":
		return errors.New("use --fit to learn a model or --load-model to reuse one, not both")
	case o.Save != "" && !fits:
		return errors.New("--save-model needs a corpus to learn from; name it with --fit")
	case !(o.Threshold >= 0 && (o.Threshold <= 1 || o.Combine == "sum")):
		return errors.New("the threshold must be between 0 and 1")
	}
	return nil
}

// A Setup is all that a coder is made from.
type Setup struct {
	Table *icd.Table
	Kind  icd.Kind
	// Labels, if any, are the only codes that may be predicted.
	Labels []icd.Code
	// Train, if set, is a labelled corpus. Only its training split is read.
	Train corpus.Records
	// Notify, if set, gets what the user should know that is no error.
	Notify func(message string)
	Options
}

// New builds the coder that s describes, fitting, loading and saving its model as asked.
func New(ctx context.Context, s Setup) (coder.Coder, error) {
	if err := s.Validate(s.Train != nil); err != nil {
		return nil, err
	}
	if s.Notify == nil {
		s.Notify = func(string) {}
	}
	var options lexical.Options
	if s.Terms != "" {
		var err error
		if options, err = ReadTerms(s.Terms, s.Table); err != nil {
			return nil, err
		}
	}
	options.Kind = s.Kind
	if s.Preset == Williamson {
		return newOverlapCoder(s, options)
	}
	return newMentionCoder(ctx, s, options)
}

// rounded keeps scores short in files, and the same on every machine.
func rounded(score float64) float64 { return math.Round(score*1e6) / 1e6 }

func withStatus(prediction corpus.Record) corpus.Record {
	if prediction.Status = corpus.OK; len(prediction.Codes) == 0 {
		prediction.Status = corpus.Empty
	}
	return prediction
}
