package sample

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/icd"
)

// The presets.
const (
	// Default reads training labels only, and makes no set that Excludes1 or sex rules out.
	Default = "default"
	// Falis is the method of Falis (2025). It reads dev and test labels to choose its targets.
	Falis = "falis"
)

// Limits set far above real use.
const (
	MaxMinCount = 100_000
	MaxSets     = 2_000_000
)

// Options say which codes to make label sets for, and how. Start from [DefaultOptions].
type Options struct {
	Preset string `json:"preset"`
	// MinCount is what each target's training records and label sets add up to.
	MinCount int `json:"min_count"`

	// Targets and Families, inline or in a file, replace the preset's draw of families.
	Targets      []string `json:"targets,omitempty"`
	TargetsFile  string   `json:"targets_file,omitempty"`
	Families     []string `json:"families,omitempty"`
	FamiliesFile string   `json:"families_file,omitempty"`

	// Kind limits the draw of families to diagnoses or procedures.
	Kind icd.Kind `json:"kind"`
	// FewShotMax is the highest count of a few-shot code.
	FewShotMax int `json:"few_shot_max"`
	// CommonOver is the count that one code of a family must exceed under Falis.
	CommonOver int `json:"common_over"`
	// MinCandidates is how many training and zero-shot codes a drawn family needs.
	MinCandidates int `json:"min_candidates"`
	// ZeroShot is how many of a family's codes that training lacks are taken from the table.
	ZeroShot int `json:"zero_shot"`
	// MaxDropped is the most labels that a repeat leaves out.
	MaxDropped int `json:"max_dropped"`
	// Companions is the most common conditions that join a target which has no seed record.
	Companions int `json:"companions"`

	// Caps on the size of the job. Zero is no cap.
	MaxFamilies int `json:"max_families"`
	MaxTargets  int `json:"max_targets"`
	MaxSets     int `json:"max_sets"`
	MaxLabels   int `json:"max_labels"`
}

// DefaultOptions returns the default preset. Its thresholds are the published ones, so they serve Falis too.
func DefaultOptions() Options {
	return Options{
		Preset: Default, MinCount: 100, FewShotMax: 5, CommonOver: 100, MinCandidates: 2,
		ZeroShot: 3, MaxDropped: 5, Companions: 4, MaxFamilies: 10,
	}
}

// Named reports whether the user chose targets or families.
func (o Options) Named() bool {
	return len(o.Targets)+len(o.Families) > 0 || o.TargetsFile != "" || o.FamiliesFile != ""
}

// Validate reports a mistake in o. It opens no file.
func (o Options) Validate(revision icd.Revision) error {
	if o.Preset != Default && o.Preset != Falis {
		return fmt.Errorf("unknown preset %q; use %s or %s", o.Preset, Default, Falis)
	}
	if o.MinCount < 1 || o.MinCount > MaxMinCount {
		return fmt.Errorf("--min-count must be from 1 to %d, not %d", MaxMinCount, o.MinCount)
	}
	for _, setting := range []struct {
		name         string
		value, least int
	}{
		{"few-shot-max", o.FewShotMax, 1}, {"common-over", o.CommonOver, 0}, {"min-candidates", o.MinCandidates, 0},
		{"zero-shot", o.ZeroShot, 0}, {"max-dropped", o.MaxDropped, 0}, {"companions", o.Companions, 0},
		{"max-families", o.MaxFamilies, 0}, {"max-targets", o.MaxTargets, 0}, {"max-sets", o.MaxSets, 0}, {"max-labels", o.MaxLabels, 0},
	} {
		if setting.value < setting.least {
			return fmt.Errorf("--%s must be at least %d, not %d", setting.name, setting.least, setting.value)
		}
	}
	_, targetsErr := parseCodes("targets", o.Targets, revision)
	_, familiesErr := parseCodes("families", o.Families, revision)
	return errors.Join(targetsErr, familiesErr)
}

func parseCodes(setting string, texts []string, revision icd.Revision) ([]icd.Code, error) {
	codes := make([]icd.Code, len(texts))
	for i, text := range texts {
		kind := icd.AnyKind
		if revision == icd.ICD9 && setting == "families" && len(text) == 2 { // no diagnosis family is so short
			kind = icd.Procedure
		}
		var err error
		if codes[i], err = icd.Parse(revision, kind, text); err != nil {
			return nil, fmt.Errorf("%s: %w", setting, err)
		}
	}
	return codes, nil
}

// namedCodes returns the codes that a setting gives inline and in a file, sorted, each once.
func namedCodes(setting string, inline []string, path string, revision icd.Revision) ([]icd.Code, error) {
	codes, err := parseCodes(setting, inline, revision)
	if err != nil {
		return nil, err
	}
	if path != "" {
		listed, err := table.ReadCodes(path, revision)
		if err != nil {
			return nil, err
		}
		if len(listed) == 0 {
			return nil, fmt.Errorf("%s lists no %s; write one code a line", path, setting)
		}
		codes = append(codes, listed...)
	}
	slices.SortFunc(codes, icd.Compare)
	return slices.Compact(codes), nil
}

// Abridge lists codes for a message: the first few, and how many more there are.
func Abridge(codes []icd.Code) string {
	const shown = 8
	list := strings.Join(corpus.Texts(codes[:min(len(codes), shown)]), ", ")
	if len(codes) > shown {
		list += fmt.Sprintf(" and %d more", len(codes)-shown)
	}
	return list
}
