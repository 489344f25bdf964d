// Package pipeline runs stages from files to files, and a whole experiment
// from one Config into one folder.
package pipeline

import (
	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/generate"
	"github.com/icdlab/icdlab/generate/sample"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/llm"
)

// Config describes an experiment. Its JSON keys are those of the config file.
type Config struct {
	ICD icd.Revision `json:"icd"`
	// Codes is a folder of code tables to use in place of the embedded ones.
	Codes string `json:"codes,omitempty"`
	// Year is the fiscal year whose codes are valid, or 0 for the newest.
	Year int   `json:"year,omitempty"`
	Seed int64 `json:"seed"`

	// Prompts is a folder of templates that replace built-in ones.
	Prompts string `json:"prompts,omitempty"`

	Endpoint llm.Config `json:"endpoint"`

	Sample   sample.Options        `json:"sample"`
	Generate generate.Options      `json:"generate"`
	Code     CodeConfig            `json:"code"`
	Eval     evalrun.ScoreSettings `json:"eval"`
}

// DefaultConfig returns the settings that apply unless the user changes them.
func DefaultConfig() Config {
	return Config{
		ICD:      icd.ICD10,
		Seed:     1,
		Endpoint: llm.DefaultConfig(),
		Sample:   sample.DefaultOptions(),
		Generate: generate.DefaultOptions(),
		Code:     defaultCodeConfig(),
		Eval:     evalrun.DefaultScoreSettings(),
	}
}
