package gain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/evalrun/probe"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/metrics"
)

// The default and the limit of Settings.Seeds.
const (
	DefaultSeeds = 5
	MaxSeeds     = 100
)

// Settings are those of the config file's gain section.
type Settings struct {
	// Train and Test are files, or the same file with splits. Add lists sets as [NAME=]FILE.
	// [MeasureFiles] reads these three.
	Train string   `json:"train,omitempty"`
	Test  string   `json:"test,omitempty"`
	Add   []string `json:"add,omitempty"`

	// Split picks the test file's records. The default is its only split, or else test, or else dev.
	Split string   `json:"split,omitempty"`
	Kind  icd.Kind `json:"kind"`
	// Labels is a file of the only codes that are learnt and scored.
	Labels string `json:"labels,omitempty"`
	// Targets is a file of codes that takes the place of the added records' own targets.
	Targets string `json:"targets,omitempty"`
	// Families is a file of "code,family" lines that regroups the WHCM.
	Families string         `json:"families,omitempty"`
	Cutoff   metrics.Cutoff `json:"cutoff"`
	// Seeds is how many runs each system gets. Zero means DefaultSeeds.
	Seeds     int           `json:"seeds"`
	Resamples int           `json:"resamples"`
	Probe     probe.Options `json:"probe"`
}

// DefaultSettings spells out what the zero Settings mean.
func DefaultSettings() Settings {
	return Settings{Seeds: DefaultSeeds, Resamples: evalrun.DefaultResamples, Probe: probe.DefaultOptions()}
}

// Validate reports a setting that can't be used.
func (s Settings) Validate() error {
	if s.Seeds < 0 || s.Seeds > MaxSeeds {
		return fmt.Errorf("the number of seeds must be from 1 to %d, not %d", MaxSeeds, s.Seeds)
	}
	_, splitErr := corpus.ParseSplit(s.Split)
	sets := s.Sets()
	for i, set := range sets {
		if set.File == "" {
			return fmt.Errorf("%q names no file; write NAME=FILE", s.Add[i])
		}
	}
	return errors.Join(splitErr, checkNames(sets), s.scoring().Validate(), s.Probe.Validate())
}

func (s Settings) scoring() evalrun.ScoreSettings {
	return evalrun.ScoreSettings{Kind: s.Kind, Families: s.Families, Cutoff: s.Cutoff, Resamples: s.Resamples}
}

// An Input is a stream of records, which is read once.
type Input struct {
	// Name is what results call an added set.
	Name string
	// File is what messages call the input.
	File    string
	Records corpus.Records
}

// Sets returns the names and files of Add, without Records. A file without a name is called by its own.
func (s Settings) Sets() []Input {
	sets := make([]Input, len(s.Add))
	for i, arg := range s.Add {
		name, file, named := strings.Cut(arg, "=")
		if _, err := os.Stat(arg); err == nil || !named {
			name, file = "", arg
		}
		if name == "" {
			name, _, _ = strings.Cut(filepath.Base(file), ".")
		}
		sets[i] = Input{Name: name, File: file}
	}
	return sets
}

// withoutClosing marks the name of a set whose closing lists were cut.
const withoutClosing = " (no closing list)"

func checkNames(sets []Input) error {
	taken := map[string]bool{"": true, BaselineName: true}
	for _, set := range sets {
		if taken[set.Name] || strings.HasSuffix(set.Name, withoutClosing) {
			return fmt.Errorf("each added set needs a name of its own, and %q will not do; write NAME=FILE", set.Name)
		}
		taken[set.Name] = true
	}
	return nil
}
