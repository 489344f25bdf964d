// Package pipeline runs stages from files to files, and a whole experiment
// from one Config into one folder.
package pipeline

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/evalrun/gain"
	"github.com/icdlab/icdlab/generate"
	"github.com/icdlab/icdlab/generate/sample"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/llm"
)

// Config describes an experiment. Its JSON keys are those of the config file.
type Config struct {
	// Format is the version of a bundle's layout, or 0 in a user's own config.
	Format int `json:"bundle_format,omitempty"`

	ICD icd.Revision `json:"icd"`
	// Codes is a folder of code tables to use in place of the embedded ones.
	Codes string `json:"codes,omitempty"`
	// Year is the fiscal year whose codes are valid, or 0 for the newest.
	Year int   `json:"year,omitempty"`
	Seed int64 `json:"seed"`

	// Prompts is a folder of templates that replace built-in ones.
	Prompts string `json:"prompts,omitempty"`

	// Corpus is the labelled corpus. Its training records seed the label sets and give the frequency bands.
	Corpus string `json:"corpus,omitempty"`
	// Sets is a file of label sets to use in place of sampling.
	Sets string `json:"sets,omitempty"`
	// Stages lists those to run. The default is each whose input is named.
	Stages []string `json:"stages,omitempty"`

	// Each of Models takes the settings that it leaves out from Endpoint. The first writes the notes.
	Endpoint llm.Config   `json:"endpoint"`
	Models   []llm.Config `json:"models,omitempty"`
	// Replies is an exported cache to replay, offline, in place of any endpoint.
	Replies string `json:"replies,omitempty"`

	Sample   sample.Options   `json:"sample"`
	Generate generate.Options `json:"generate"`
	// Each of Coders takes the settings that it leaves out from Code.
	Code   CodeConfig            `json:"code"`
	Coders []CodeConfig          `json:"coders,omitempty"`
	Eval   evalrun.ScoreSettings `json:"eval"`
	Gain   gain.Settings         `json:"gain"`

	// Checksums are what the inputs were when the run was published.
	Checksums []Checksum `json:"checksums,omitempty"`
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
		Gain:     gain.DefaultSettings(),
	}
}

// An inputKind says what an input may reveal, and so whether a bundle may hold it.
type inputKind int

const (
	codeList   inputKind = iota // may be any table, of which only the codes are read
	familyList                  // reveals nothing
	recordFile                  // is as public as its records
	ownFile                     // is licensed, large or made from notes
)

type inputPath struct {
	path *string
	kind inputKind
}

// inputs points at every setting that names an input.
func (c *Config) inputs() []inputPath {
	inputs := []inputPath{
		{&c.Codes, ownFile}, {&c.Prompts, ownFile}, {&c.Replies, ownFile}, {&c.Corpus, recordFile}, {&c.Sets, recordFile},
		{&c.Sample.TargetsFile, codeList}, {&c.Sample.FamiliesFile, familyList},
		{&c.Eval.Labels, codeList}, {&c.Eval.Targets, codeList}, {&c.Eval.Families, familyList},
	}
	inputs = append(inputs, c.Code.inputs()...)
	for i := range c.Coders {
		inputs = append(inputs, c.Coders[i].inputs()...)
	}
	return slices.DeleteFunc(inputs, func(in inputPath) bool { return *in.path == "" })
}

// Rebase makes the relative paths in c start from dir, the folder of its config file.
func (c *Config) Rebase(dir string) {
	paths := []*string{&c.Endpoint.Cache, &c.Code.Lexical.Save, &c.Gain.Train, &c.Gain.Test, &c.Gain.Targets, &c.Gain.Labels, &c.Gain.Families}
	for i, add := range c.Gain.Add {
		if name, path, ok := strings.Cut(add, "="); ok && !filepath.IsAbs(path) {
			c.Gain.Add[i] = name + "=" + filepath.Join(dir, path)
		}
	}
	for i := range c.Models {
		paths = append(paths, &c.Models[i].Cache)
	}
	for i := range c.Coders {
		paths = append(paths, &c.Coders[i].Lexical.Save)
	}
	for i := range c.Checksums {
		paths = append(paths, &c.Checksums[i].Path)
	}
	for _, in := range c.inputs() {
		paths = append(paths, in.path)
	}
	for _, path := range paths {
		if *path != "" && *path != llm.InMemory && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
}
